"""What a parameter may be. A rule checks a value and puts it in its standard form."""

import math
import secrets
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from polyarm.errors import InputError
from polyarm.specs.parser import Call, brief

LARGEST = 1e100  # far above any real reward, and safe to square and add up


class MismatchError(Exception):
    """The value is not of the kind that the rule wants."""


@dataclass(frozen=True)
class Rule:
    """`wants` completes the sentence "x must be …". Rules are joined with `|`."""

    wants: str
    convert: Callable[[Any], Any]

    def __or__(self, other: "Rule") -> "Rule":
        def either(value: object) -> object:
            with suppress(MismatchError):
                return self.convert(value)
            return other.convert(value)

        return Rule(f"{self.wants}, or {other.wants}", either)

    def check(self, name: str, value: object, error: type[InputError] = InputError) -> Any:
        """The value in its standard form, or an error that says what `name` must be."""
        try:
            return self.convert(value)
        except MismatchError:
            raise error(f"{name} must be {self.wants}, not {brief(value)}.") from None


def _rule(wants: str, holds: Callable[[Any], object], form: Callable[[Any], Any]) -> Rule:
    def convert(value: object) -> object:
        plain = (
            value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value
        )
        if not holds(plain):
            raise MismatchError
        return form(plain)

    return Rule(wants, convert)


def _is(kind: Any, value: object) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def number(low: float = -LARGEST, high: float = LARGEST, *, above: float | None = None) -> Rule:
    """A number from `low`, or strictly `above` a bound, to `high`."""
    if above is not None:
        wants = f"a number above {above:g}" + (f" and at most {high:g}" if high < LARGEST else "")
        low = math.nextafter(above, math.inf)
    elif high < LARGEST:
        wants = f"a number from {low:g} to {high:g}"
    else:
        wants = f"a number of at least {low:g}" if low > -LARGEST else "a finite number"
    return _rule(wants, lambda value: _is(float | Real, value) and low <= value <= high, float)


def whole(low: int, high: int) -> Rule:
    """A whole number in a range; 1e6 is one."""
    return _rule(
        f"a whole number from {low:,} to {high:,}",
        lambda value: _is(float | Real, value) and low <= value <= high and value == int(value),
        int,
    )


def word(*options: str) -> Rule:
    """One of a few words. In a spec its quotes may be left off."""

    def unquoted(value: object) -> object:
        return value.name if isinstance(value, Call) and value.is_word else value

    return _rule(
        " or ".join(map(repr, options)),
        lambda value: isinstance(unquoted(value), str) and unquoted(value) in options,
        unquoted,
    )


def listed(item: Rule, length: int | None = None) -> Rule:
    """A list that is not empty, kept as a tuple."""

    def convert(value: object) -> tuple[object, ...]:
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping | Set):
            raise MismatchError
        items = tuple(map(item.convert, value))
        if not items or length not in (None, len(items)):
            raise MismatchError
        return items

    return Rule(f"a list of {length or 'one or more'}, each {item.wants}", convert)


ANYTHING = Rule("anything", lambda value: value)
FLAG = _rule("True or False", lambda value: isinstance(value, bool), bool)
TEXT = _rule("a text in quotes", lambda value: isinstance(value, str), str)
NOTHING = _rule("None", lambda value: value is None, lambda value: value)
FUNCTION = _rule("a Python function", callable, lambda value: value)
INTEGER = _rule("a whole number", lambda value: _is(Integral, value) and abs(value) < LARGEST, int)
SEED = whole(0, 2**63 - 1)
THREADS = whole(1, 1024)


def seed_or_drawn(seed: object) -> int:
    """The user's seed or, for None, a new one that is short enough to type again."""
    return secrets.randbelow(10**9) if seed is None else int(SEED.check("seed", seed))
