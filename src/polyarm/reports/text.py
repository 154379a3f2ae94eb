"""Names and numbers as a reader sees them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

# Terminal controls, overrides of the writing direction, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

_LONGEST_LABEL = 170

FORMULA = re.compile(r"^(\s*[=+\-@]|[\t\r])")  # how a text starts that a spreadsheet would run


def without_formula(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def printable(text: str) -> str:
    r"""The text on one line, with its control characters spelt out.

    >>> print(printable("two\nlines \x1b[31m"))
    two lines \x1b[31m
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.split()))


def distinct(names: Iterable[str]) -> list[str]:
    """Printable names, with repeats numbered.

    >>> distinct(["ucb", "greedy", "ucb"])
    ['ucb', 'greedy', 'ucb #2']
    """
    seen: Counter[str] = Counter()
    for name in map(printable, names):
        label = name
        while label in seen:
            seen[name] += 1
            label = f"{name} #{seen[name]}"
        seen[label] = 1
    return list(seen)


def listed(names: Sequence[str], most: int | None = None) -> str:
    """Names as a sentence lists them, with any past the `most` only counted.

    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    shown = names[:most]
    more = [f"{len(names) - len(shown):,} more"] if len(shown) < len(names) else []
    *others, last = *shown, *more
    return f"{', '.join(others)} and {last}" if others else last


def shortened(name: str) -> str:
    """A name that is short enough to be a label."""
    return name if len(name) <= _LONGEST_LABEL else f"{name[:_LONGEST_LABEL]}…"


def decimals_for(column: Iterable[float]) -> int:
    """Decimal places that give a typical value four digits, or up to seven to tell values apart.

    >>> decimals_for([0.0152, 0.0148]), decimals_for([1_304_000]), decimals_for([1000.1, 1000.4])
    (5, 0, 2)
    """
    values = [value for value in column if value and math.isfinite(value)]
    if not values:
        return 0
    typical = median(map(abs, values))
    spread = max(values) - min(values) or typical
    return min(max(_decimals(typical, 4), _decimals(spread, 2)), _decimals(typical, 7))


def number(value: float, decimals: int) -> str:
    """A number to so many places, or to two digits where it would otherwise pass for zero.

    >>> [number(value, 1) for value in (1_304_000, 0.0152, 0, 3e-9)]
    ['1,304,000.0', '0.015', '0.0', '3e-09']
    """
    if abs(value) >= 1e12 or (value and decimals > 9):
        return f"{value:.3e}"
    if value and not round(value, decimals):
        return f"{value:.2g}"
    return f"{value:z,.{decimals}f}"


def _decimals(size: float, digits: int) -> int:
    return max(0, digits - 1 - math.floor(math.log10(size)))
