import io
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from polyarm.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real public data, which is not part of the project."""
    if not (folder := os.environ.get("POLYARM_DATA")):
        pytest.skip("POLYARM_DATA does not name the folder of public data")
    return Path(folder)


@pytest.fixture
def polyarm(monkeypatch, capsys):
    """Runs a command, and gives its exit code, its output and its messages."""

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["polyarm", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


# Not for the session: Playwright keeps an event loop running, which would break `asyncio.run`.
@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, without a window."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Browser tests need chromium on PATH: on Debian, apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as launched,
    ):
        yield launched


@pytest.fixture
def console_errors():
    """What `page` has logged as an error. A test that expects one takes it out."""
    return []


@pytest.fixture
def page(browser, console_errors):
    """A fresh tab. The test fails if its script throws or its console shows an error."""

    def note(message):
        if message.type == "error":
            console_errors.append(message.text)

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("console", note)
        tab.on("pageerror", lambda error: console_errors.append(str(error)))
        yield tab
    assert console_errors == []
