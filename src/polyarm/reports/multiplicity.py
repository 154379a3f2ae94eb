"""How much more a verdict must ask of each policy when it speaks of many."""

import math

from scipy.special import stdtrit

_TAIL = 0.025


def widening(claims: int, freedom: float = math.inf) -> float:
    """The factor on 95% margins with which so many claims hold together (Bonferroni).

    >>> round(widening(1), 2), round(widening(10), 2)
    (1.0, 1.43)
    """
    return float(stdtrit(freedom, _TAIL / claims) / stdtrit(freedom, _TAIL))
