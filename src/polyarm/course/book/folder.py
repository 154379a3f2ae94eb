"""A folder of figures: one page that shows them all, and each as an image with its data."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from polyarm.course.book.catalogue import FIGURES, find, heading
from polyarm.course.book.figure import BOOK_RUNS, Sampling
from polyarm.errors import FileError
from polyarm.files import check_writable, replacing
from polyarm.reports import images, markup
from polyarm.specs.rules import word

PAGE = "index.html"
FORMAT = word("png", "svg", "pdf")


def write(
    folder: str | os.PathLike[str],
    names: str | Iterable[str] = (),
    *,
    formats: str | Iterable[str] = "png",
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    tell: Callable[[str], None] = lambda message: None,
) -> Path:
    """Draw the named figures, or all, into a folder, and return the path of its page.

    The page is rewritten as each figure is finished, so an interrupted call leaves a good one.
    """
    chosen, sampling = find(_several(names)), Sampling.of(runs, seed, threads)
    kinds = [FORMAT.check("format", kind.lower().lstrip(".")) for kind in _several(formats)]
    page = _prepare(Path(folder))
    tell(f"{sampling.runs:,} runs, seed {sampling.seed}.")

    sections = []
    for number, name in enumerate(chosen, 1):
        tell(f"[{number}/{len(chosen)}] {heading(name)}")
        figure, stem = FIGURES[name](sampling), heading(name).lower().replace(" ", "-")
        svg = images.svg(figure.chart)
        files = {kind: images.converted(svg, f".{kind}") for kind in kinds}
        files["csv"] = figure.data.write_csv().encode()
        for kind, content in files.items():
            _save(page.with_name(f"{stem}.{kind}"), content)
        shown = {"heading": heading(name), "stem": stem, "kinds": list(files)}
        sections.append({**shown, "figure": figure, "svg": svg})
        html = markup.render("book.html", sections=sections, sampling=sampling, full=BOOK_RUNS)
        _save(page, html.encode())
    return page


def _several(given: str | Iterable[str]) -> Iterable[str]:
    return [given] if isinstance(given, str) else given


def _prepare(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise FileError(f"Cannot write into {folder}: it is a file, not a folder.") from None
    except OSError as error:
        raise FileError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    check_writable(folder / PAGE)
    return folder / PAGE


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
