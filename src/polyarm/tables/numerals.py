"""Numbers as people write them. A column is read by one convention, or not at all."""

from enum import Enum, auto
from typing import Literal

import polars as pl

from polyarm.tables.recurring import by_value

DecimalMark = Literal[".", ","]

_MISSING = ["na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—"]
# Spreadsheets save TRUE and FALSE in the language of the computer.
_TRUE = ["true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "vero"]
_FALSE = ["false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso"]
_TRUTH = dict.fromkeys(_TRUE, 1.0) | dict.fromkeys(_FALSE, 0.0)
_LOOKALIKES = {"−": "-", "–": "-", "’": "'", "\xa0": " ", "\u2009": " ", "\u202f": " "}
_LOOKALIKES |= dict(zip("０１２３４５６７８９．，－％", "0123456789.,-%", strict=True))
_UNIT = r"^([-+]?)\p{Sc} ?| ?[\p{Sc}%]$"
_ACCOUNTING_MINUS = r"^(\p{Sc}?) ?\((.*[0-9].*)\)$"
_TRAILING_MINUS = r"^([0-9.,' ]*[.,][0-9]+)-$"  # as ledgers print it; "2-" may be a grade
_EITHER_WAY = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_SAY_DECIMAL = 'Say which mark is the decimal one: decimal="." or "," (--decimal . or --decimal ,).'


class Dialect(Enum):
    """What the kind of source says about a number such as 1.234."""

    TYPED = auto()  # numbers are stored as numbers, and a program printed them with a point
    PLAIN = auto()
    SEMICOLON = auto()  # the separator of countries that write a decimal comma


class NumeralError(Exception):
    """A cell stops its column from being read. The caller knows where the cell is."""

    def __init__(self, cell: str, reason: str) -> None:
        self.cell, self.reason = cell, reason


def is_missing(cells: pl.Series) -> pl.Series:
    """Which cells are empty, or say that a number is missing."""
    return cells.str.to_lowercase().is_in(_MISSING).fill_null(True)


def is_numeral(cells: pl.Series) -> pl.Series:
    """Which cells are a number by some convention."""
    digits = _digits(cells)
    truth = cells.str.to_lowercase().is_in(list(_TRUTH))
    return (_fits(digits, ".") | _fits(digits, ",") | truth).fill_null(False)


def plain(cells: pl.Series) -> pl.Series | None:
    """The cells as floats, if each is missing or written as a program would print a number."""
    values = cells.cast(pl.Float64, strict=False)
    rest = cells.filter(~values.is_finite().fill_null(False))
    return values.fill_nan(None) if rest.is_empty() or is_missing(rest.unique()).all() else None


def parse(
    cells: pl.Series, *, whole: bool, decimal: DecimalMark | None, dialect: Dialect
) -> pl.Series:
    """Trimmed text as finite floats, with null for what is missing.

    `whole` says that the cells are counts, which settles what 1,234 means.
    """
    return by_value(cells, lambda written: _parse(written, cells, whole, decimal, dialect))


def _parse(
    written: pl.Series, cells: pl.Series, whole: bool, decimal: DecimalMark | None, dialect: Dialect
) -> pl.Series:
    """`written` has each value of the `cells`, but perhaps only once."""
    if decimal != "," and (values := plain(written)) is not None:
        pointed = written.filter(written.str.contains(".", literal=True))
        if pointed.is_empty() or not pointed.head(1000).str.contains(_EITHER_WAY).all():
            return values

    distinct = written.unique(maintain_order=True)
    distinct = distinct.filter(~is_missing(distinct))
    truth = distinct.str.to_lowercase().replace_strict(_TRUTH, default=None)
    words, numerals = distinct.filter(truth.is_not_null()), distinct.filter(truth.is_null())
    amounts = _amounts(numerals, whole, decimal, dialect)
    # A column of TRUE and FALSE may end in its total, but "no" among amounts is a stray word.
    larger = numerals.filter(~amounts.is_in([0.0, 1.0]))
    if len(words) and len(larger) and _count(cells, larger) >= _count(cells, words):
        raise NumeralError(words[0], "is a word among numbers.")
    return written.replace_strict(
        pl.concat([words, numerals]),
        pl.concat([truth.drop_nulls().cast(pl.Float64), amounts]),
        default=None,
        return_dtype=pl.Float64,
    )


def _amounts(
    cells: pl.Series, whole: bool, decimal: DecimalMark | None, dialect: Dialect
) -> pl.Series:
    digits = _digits(cells)
    point, comma = _fits(digits, "."), _fits(digits, ",")
    _refuse(cells, ~(point | comma), "is not a number. Correct it, or empty the cell.")

    if decimal is None and (point != comma).any():
        decimal = "." if point.sum() >= comma.sum() else ","
    decimal = decimal or _undecided_mark(cells, digits, whole, dialect)
    _refuse(
        cells,
        ~(point if decimal == "." else comma),
        f"is not a number where the decimal mark is {decimal!r}. Write all numbers one way.",
    )
    bare = digits.str.replace_all(f"[{_other(decimal)} ']", "").str.replace(",", ".")

    percent = cells.str.ends_with("%")
    values = bare.cast(pl.Float64)
    values = (values / 100).zip_with(percent, values)
    _refuse(cells, ~values.is_finite(), "is too large a number.")
    _check_units(cells, values, whole)
    return values


def _undecided_mark(
    cells: pl.Series, digits: pl.Series, whole: bool, dialect: Dialect
) -> DecimalMark:
    """The decimal mark of a column in which every mark might also part thousands."""
    is_marked = digits.str.contains(_EITHER_WAY)
    marked, bare = digits.filter(is_marked), digits.filter(~is_marked & (digits != "0"))
    commas = marked.str.contains(",")
    if not commas.any():
        # No program prints a stored number with a zero at the end of its fraction.
        if marked.is_empty() or (dialect is Dialect.TYPED and not marked.str.ends_with("0").any()):
            return "."
        if not whole and bare.is_empty() and dialect is not Dialect.SEMICOLON:
            return "."
    # Counts have no fractions, unless they were all padded to three places.
    if whole and (len(bare) or not marked.str.ends_with("000").all()):
        if commas.all():
            return "."
        if not commas.any() and not bare.str.contains("[0-9]{4}").any():
            return ","
    large, small = marked.str.replace("[.,]", "")[0], marked.str.replace(",", ".")[0]
    reason = f"could be {large} or {float(small):g}. {_SAY_DECIMAL}"
    raise NumeralError(cells.filter(is_marked)[0], reason)


def _check_units(cells: pl.Series, values: pl.Series, whole: bool) -> None:
    units = cells.str.extract(r"([\p{Sc}%])")
    if (unit := units.drop_nulls().first()) is None:
        return
    if whole:
        _refuse(cells, units.is_not_null(), "is not a count.")
    _refuse(cells, units != unit, f"is in another unit than the numbers in {unit!s}.")
    if unit == "%" and (units.is_null() & (values != 0)).any():
        _refuse(cells, units == "%", "is a percentage among plain numbers. Write all one way.")


def _count(cells: pl.Series, among: pl.Series) -> int:
    return int(cells.is_in(among.implode()).sum())


def _digits(cells: pl.Series) -> pl.Series:
    signed = cells.str.replace_many(_LOOKALIKES).str.replace(_ACCOUNTING_MINUS, "${1}-${2}")
    return signed.str.replace(_UNIT, "${1}").str.replace(_TRAILING_MINUS, "-${1}")


def _fits(digits: pl.Series, decimal: DecimalMark) -> pl.Series:
    thousands = f"[1-9][0-9]{{0,2}}([{_other(decimal)} '][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    number = f"([0-9]+|{thousands}{lakhs})([{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return digits.str.contains(f"^[-+]?({number})([eE][-+]?[0-9]+)?$")


def _other(mark: DecimalMark) -> DecimalMark:
    return "," if mark == "." else "."


def _refuse(cells: pl.Series, wrong: pl.Series, reason: str) -> None:
    if wrong.any():
        raise NumeralError(cells.filter(wrong)[0], reason)
