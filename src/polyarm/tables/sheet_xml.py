"""What fastexcel does not tell about an xlsx file: how far a sheet reaches, and its error cells."""

import re
from functools import reduce
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

_REFERENCE = rb' r="([A-Z]+)(\d+)"'
# A cell that only has a format closes its own tag.
_FILLED_COLUMN = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>')
_LAST_FILLED = re.compile(rb".*%b[^>/]*>" % _REFERENCE, re.DOTALL)
_ERROR = re.compile(rb' t="e"[^>/]*>(?:(?!c>).)*?v>(#[^<]*)<', re.DOTALL)


class Survey(NamedTuple):
    """`cells` is the rectangle that holds every value, and `errors` has {column: {row: text}}."""

    cells: int
    errors: dict[int, dict[int, str]]


def sheet_paths(archive: ZipFile) -> dict[str, str]:
    """Where each sheet is stored, by its title. Other kinds of workbook have none."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    return {
        sheet.get("name", ""): "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def survey(xml: bytes) -> Survey:
    """Positions count from 0. The size that a sheet declares is often absent, or far too large.

    >>> survey(b'<c r="B3" t="e"><f>1/0</f><v>#DIV/0!</v></c><c r="Z9" s="1"/>')
    Survey(cells=6, errors={1: {2: '#DIV/0!'}})
    """
    width = max(map(_column_number, set(_FILLED_COLUMN.findall(xml))), default=0)
    height = int(last[2]) if (last := _LAST_FILLED.match(xml)) else 0
    errors: dict[int, dict[int, str]] = {}
    for error in _ERROR.finditer(xml):
        if cell := re.search(_REFERENCE, xml[xml.rfind(b"<", 0, error.start()) : error.end()]):
            column = errors.setdefault(_column_number(cell[1]) - 1, {})
            column[int(cell[2]) - 1] = error[1].decode(errors="replace")
    return Survey(width * height, errors)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
