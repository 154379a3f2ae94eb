"""Writes what is made from the code: the reference, and the names that editors see."""

import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

import polyarm as pa
from polyarm.cli import app
from polyarm.cli.listings import described
from polyarm.specs import Spec

ROOT = Path(__file__).parent.parent


def typed() -> str:
    homes = {name: f"polyarm.{module}" for name, module in pa._HOMES.items()}
    homes |= {kind.__name__: kind.__module__ for kind in pa._listed()}
    pairs = sorted(homes.items(), key=lambda pair: (pair[1], pair[0][0].islower(), pair[0]))
    imports = "".join(f"from {module} import {name} as {name}\n" for name, module in pairs)
    about = "The names that `polyarm` finds on first use, for editors. `make reference` writes it."
    return f'"""{about}"""\n\n{imports}'


def markdown(docstring: str) -> str:
    """With each entry under `Args:` or `Attributes:` as an item of a list."""
    prose = re.sub(r"^(Args|Attributes):\n", "", docstring.partition(">>>")[0], flags=re.MULTILINE)
    prose = prose.replace("\n        ", "\n  ")
    return re.sub(r"^    (\w+): ", r"- `\1`: ", prose, flags=re.MULTILINE).strip()


def signature(function: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def interface() -> Iterator[str]:
    for name in pa._HOMES:
        found = getattr(pa, name)
        if isinstance(found, type) and issubclass(found, Spec):
            continue
        made_by_users = not name.endswith(("Decision", "Result"))
        call = signature(vars(found).get("__init__", found)) if made_by_users else ""
        yield f"### {name}\n\n`pa.{name}{call}`"
        yield markdown(inspect.getdoc(found) or "")
        if isinstance(found, type):
            yield "\n".join(methods(found))


def methods(kind: type) -> Iterator[str]:
    own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("polyarm")]
    for name in dict.fromkeys(name for base in own for name in vars(base)):
        member = getattr(kind, name)
        if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
            call = signature(member) if callable(member) else ""
            summary = " ".join((inspect.getdoc(member) or "").partition("\n\n")[0].split())
            yield f"- `.{name}{call}` {summary}".rstrip()


def family(kind: Any) -> Iterator[str]:
    for name, member in kind.members().items():
        yield f"### {name}\n\n`{member.usage()}`, or `pa.{member.__name__}`"
        yield markdown(described(member))


def commands() -> Iterator[str]:
    for name, command in typer.main.get_command(app).commands.items():
        yield f"### polyarm {name}\n\n{inspect.cleandoc(command.help)}"
        yield "\n".join(map(option, command.params))


def option(parameter: Any) -> str:
    name = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.name.upper()
    return f"- `{name}` {parameter.help or ''}".rstrip()


def reference() -> str:
    sections = {
        "Python": interface(),
        "Policies": family(pa.Policy),
        "Problems": family(pa.Problem),
        "Commands": commands(),
    }
    contents = " · ".join(f"[{title}](#{title.lower()})" for title in sections)
    parts = ["# Reference", f"`make reference` writes this page from the code.\n\n{contents}"]
    for title, section in sections.items():
        parts += [f"## {title}", *filter(None, section)]
    return "\n\n".join(parts) + "\n"


FILES = {ROOT / "docs/reference.md": reference, ROOT / "src/polyarm/_typed.py": typed}

if __name__ == "__main__":
    for path, content in FILES.items():
        if sys.argv[1:] != ["--check"]:
            path.write_text(content(), encoding="utf-8")
        elif path.read_text(encoding="utf-8") != content():
            sys.exit(f"{path.name} is out of date. Run: make reference")
