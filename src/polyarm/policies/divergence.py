"""kl(p, q), the divergence between Bernoulli distributions with these means."""

import math

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import log

TINY = 1e-300


@kernel
def cross_entropy(p: float, q: float) -> float:
    """kl(p, q) plus the entropy of p."""
    return -p * log(max(q, TINY)) - (1 - p) * log(max(1 - q, TINY))


@kernel
def entropy(p: float) -> float:
    return cross_entropy(p, p)


@kernel
def within(p: float, allowed: float) -> tuple[float, float]:
    """A close interval around every q with kl(p, q) ≤ `allowed`.

    kl is at least (q − p)²/2m(1 − m), with m two thirds of the way from p to q. That leaves a
    quadratic in q.
    """
    lean, curve = allowed * (2 / 3) * (1 - 2 * p), 1 + allowed * (8 / 9)
    root = math.sqrt(lean * lean + 2 * allowed * curve * max(p * (1 - p), 0.0))
    return p + (lean - root) / curve, p + (lean + root) / curve
