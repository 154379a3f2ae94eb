"""Raw contexts and arms' features, one or many, as named columns of cells."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from polyarm.errors import InputError, LimitError
from polyarm.policies.models.encoder import MOST_COLUMNS
from polyarm.specs.columns import LEFT_OUT, MISSING, category
from polyarm.specs.parser import brief
from polyarm.specs.rules import LARGEST

Row = Mapping[Any, Any] | Sequence[Any]
Where = Callable[[int], str]  # what to call a row in an error
_FEW = 1000  # rows, up to which a loop is as quick as a call of a data frame


class Block(NamedTuple):
    """Rows of cells. A column's `firsts` is the first row that named it."""

    names: Sequence[str]
    cells: np.ndarray
    firsts: Sequence[int] = ()
    numbered: bool = False  # the rows were sequences
    plain: bool = False  # every cell is a number


def as_row(given: Any, what: str) -> Row:
    """A mapping or a sequence of plain values."""
    if type(given) in (dict, list, tuple):
        return given
    given = _dense(given)
    if _is_frame(given) and len(given) == 1:
        return {name: _values(given[name])[0] for name in _frame_names(given, what)}
    if isinstance(given, np.ndarray) and given.shape[:-1] in [(), (1,)] and given.ndim:
        return given.ravel().tolist()
    if hasattr(given, "_asdict"):
        row = given._asdict()
        if type(given).__name__ == "Pandas":  # from itertuples
            row.pop("Index", None)
        return row
    if hasattr(given, "items") and not _is_frame(given):  # a pandas row is no Mapping
        return dict(given.items())
    if hasattr(given, "to_list"):
        return given.to_list()
    if isinstance(given, Sequence) and not isinstance(given, str | bytes | bytearray):
        return list(given)
    shown = f"one of shape {given.shape}" if hasattr(given, "shape") else brief(given)
    raise InputError(f"{what} must be a dict, a list of values or a data frame's row, not {shown}.")


def as_block(given: Any, where: Where) -> Block:
    """A data frame, an array of two dimensions, or a list of rows."""
    given = _dense(given)
    if _is_frame(given):
        names = _frame_names(given, where(0))
        return by_column([*map(str, names)], (given[name] for name in names), len(given), where)
    if type(given) is np.ndarray and given.ndim == 2 and given.dtype.kind in "biuf":
        cells = np.asarray(given, float)
        if _within_bounds(cells):
            return Block(_numbers(cells.shape[1]), cells, numbered=True, plain=True)
    if not _holds_rows(given):
        raise InputError(f"Give a data frame, an array or a list of rows, not {brief(given)}.")
    rows = [{} if row is None else as_row(row, where(at)) for at, row in enumerate(given)]
    if all(type(row) is dict for row in rows):
        return _from_mappings(rows, where)
    return _from_sequences(rows, where)


def count_rows(given: Any) -> tuple[Any, Any]:
    """Rows that can be gone through again, and their number; or None, and what was given."""
    if not _holds_rows(given):
        return None, given
    rows = _dense(given) if isinstance(given, Sized) else list(given)
    return rows, len(rows)


def _holds_rows(given: Any) -> bool:
    is_single = isinstance(given, str | bytes | Mapping) or getattr(given, "ndim", 1) == 0
    return isinstance(given, Iterable) and not is_single


def _dense(given: Any) -> Any:
    return given.toarray() if hasattr(given, "toarray") else given


def _from_mappings(rows: Sequence[Any], where: Where) -> Block:
    firsts: dict[Any, int] = {}
    for at, row in enumerate(rows):
        if not row.keys() <= firsts.keys():
            firsts |= {key: at for key in row if key not in firsts}
            check_width(len(firsts))
    columns = ([row.get(key) for row in rows] for key in firsts)
    block = by_column([*map(str, firsts)], columns, len(rows), where)
    return block._replace(firsts=[*firsts.values()])


def _from_sequences(rows: Sequence[Row], where: Where) -> Block:
    for at, row in enumerate(rows):
        if isinstance(row, Mapping) or len(row) != len(rows[0]):
            raise InputError(f"{where(at)} must be a list as long as every other, or all be dicts.")
    block = by_column(_numbers(len(rows[0])), zip(*rows, strict=True), len(rows), where)
    # Among numbers alone, NaN is more likely a sum gone wrong than a value left out.
    for at in np.flatnonzero(np.isnan(block.cells).any(axis=1)).tolist():
        if all(isinstance(value, Real | np.bool_) for value in rows[at]):
            raise InputError(
                f"{where(at)} has NaN at position {np.isnan(block.cells[at]).argmax()}. "
                "If that value is missing, give None, or use a dict or a data frame."
            )
    return block._replace(numbered=True)


def by_column(names: Sequence[str], columns: Iterable[Any], count: int, where: Where) -> Block:
    check_width(len(names))
    if len(set(names)) < len(names):
        raise InputError(f"{where(0)} has the column {max(names, key=names.count)!r} twice.")
    cells, plain = np.empty((len(names), count)), True
    for at, column in enumerate(columns):
        if count > _FEW and (numbers := _text_by_text(column)) is not None:
            plain = False
        elif (numbers := _as_numbers(column)) is None or not _within_bounds(numbers):
            numbers, plain = _one_by_one(_values(column), names[at], where), False
        cells[at] = numbers
    return Block(names, cells.T, plain=plain)


def _text_by_text(column: Any) -> np.ndarray | None:
    """The cells of a data frame's column, if it holds only texts, coding each of them once."""
    kind = str(getattr(column, "dtype", "")).partition("(")[0]
    if kind in ("String", "Categorical", "Enum"):  # Polars
        from polyarm.tables.recurring import factorised

        texts, positions = factorised(column)
    elif kind in ("str", "string"):  # pandas
        positions, texts = column.factorize(use_na_sentinel=False)
    else:
        return None
    return _one_by_one(texts.to_list(), "", str)[np.asarray(positions)]


def _as_numbers(column: Any) -> np.ndarray | None:
    if hasattr(column, "to_numpy"):
        values = column.to_numpy()
        return np.asarray(values, float) if values.dtype.kind in "biuf" else None
    with suppress(TypeError, ValueError, OverflowError):
        return np.frombuffer(array("d", column))
    return None


def _one_by_one(values: Sequence[Any], name: str, where: Where) -> np.ndarray:
    cells: list[float] = []
    codes: dict[str, float] = {}
    for value in values:
        if isinstance(value, str):
            cell = codes.get(value) or codes.setdefault(value, category(value))
        elif (cell := _number(value)) == LEFT_OUT:
            raise InputError(
                f"{where(len(cells))} has {brief(value)} for {name!r}. Give a finite number, "
                "a text, True, False or None."
            )
        cells.append(cell)
    return np.array(cells)


def _number(value: Any) -> float:
    """The cell of anything but a text, or `LEFT_OUT` if it has none."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # those of pandas
        return MISSING
    if isinstance(value, float | Real | Decimal | np.bool_):
        with suppress(ValueError, OverflowError):
            return LEFT_OUT if abs(float(value)) > LARGEST else float(value)
    return LEFT_OUT


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise LimitError(
            f"The limit is {MOST_COLUMNS:,} columns, and this makes {columns:,}. "
            "An id belongs in a column's value, not in its name."
        )


def _within_bounds(numbers: np.ndarray) -> bool:
    """A test in one pass, which may fail numbers that are only near the limit."""
    flat = numbers.ravel("K")
    with np.errstate(all="ignore"):
        return bool(flat @ flat <= LARGEST**2)


def _numbers(count: int) -> list[str]:
    check_width(count)
    return [*map(str, range(count))]


def _is_frame(given: Any) -> bool:
    return hasattr(given, "shape") and hasattr(given, "columns")


def _frame_names(frame: Any, what: str) -> list[Any]:
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise InputError(f"{what} has the column {max(names, key=names.count)!r} twice.")
    return names


def _values(column: Any) -> Sequence[Any]:
    return column.to_list() if hasattr(column, "to_list") else column
