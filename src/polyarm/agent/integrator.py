"""Each arm's chance of having the largest of independent random scores.

That chance is ∫ f·G/F dx, where f and F are the density and distribution of the arm's score, and G
is the product of every arm's F. A sweep comes down from above all scores in Gauss–Legendre panels,
building each F from its f as it goes, and stops where G is spent. Arms with equal beliefs are one
kind, and a kind costs nothing until the sweep reaches it. Beta scores are taken as log-odds, in
which their densities are smooth.
"""

import math

import numpy as np
from numpy.polynomial import legendre

from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp, log, to_bits
from polyarm.kernels.random import Key, fork
from polyarm.kernels.record import PER_ARM, Fields, Lanes, Record
from polyarm.kernels.vectors import WIDTH, Vector, add_product, load, repeated, store, total
from polyarm.policies.beliefs import BETA, NORMAL
from polyarm.policies.selection import on_offer

NODES = WIDTH  # so that a kind's part of a panel is one vector
SPENT = 1e-9
LEAST = 1e-12  # no arm that can be chosen is given a chance of 0
MOST_PANELS = 10_000  # far more than sound beliefs need


def _panel_tables() -> Fields:
    """Nodes and weights on [0, 1], and each node's weights in the integrals from 0 to all nodes."""
    nodes, weights = legendre.leggauss(NODES)
    integrals = legendre.legval(nodes, legendre.legint(np.eye(NODES), lbnd=-1)).T
    partial = integrals @ np.linalg.inv(legendre.legvander(nodes, NODES - 1))
    return {"node": (nodes + 1) / 2, "weight": weights / 2, "partial": partial.T.ravel() / 2}


WORKSPACE: Fields = {
    **_panel_tables(),
    "digest": 0,  # of the beliefs that `chance` was found for
    "kinds": 0,
    "reached": 0,
    "bucket": Lanes("int64", "arms", each=2),
    "kind_of": Lanes("int64", "arms"),
    # By kind:
    "example": Lanes("int64", "arms"),
    **dict.fromkeys(["members", "ceiling", "chance"], PER_ARM),
    # By kind, in the order that the sweep reaches them:
    "kind": Lanes("int64", "arms"),
    **dict.fromkeys(["first", "second", "third", "log_norm", "copies", "below", "won"], PER_ARM),
    **dict.fromkeys(["density", "below_node"], Lanes(rows="arms", each=NODES)),
    # By node:
    **dict.fromkeys(["log_win", "log_loss", "all_below"], Lanes(rows=NODES)),
    "origin": 0.0,
    "unit": 0.0,
}


@kernel
def write_chances(w: Record, turn: Record) -> None:
    """The step behind `beliefs.integrate`."""
    digest = np.uint64(turn.beliefs.family)
    for arm in range(w.arms):
        digest += fork(_hash(turn, arm), arm) if on_offer(turn, arm, 0) else np.uint64(0)
    if w.digest != np.int64(digest):
        w.digest = digest  # type: ignore[assignment]
        _sort_into_kinds(w, turn)
        if w.kinds == 1:  # a lone score's G may never be spent, for the error in its F
            w.chance[0, 0] = 1 / w.members[0, 0]
        elif w.unit > 0:
            _sweep(w, turn)
    if w.unit > 0:
        for arm in range(w.arms):
            turn.chances[arm, 0] = w.chance[w.kind_of[arm, 0], 0] if on_offer(turn, arm, 0) else 0.0


@kernel
def _stated(turn: Record, arm: int) -> tuple[float, float, float]:
    return turn.beliefs.first[arm, 0], turn.beliefs.second[arm, 0], turn.beliefs.third[arm, 0]


@kernel
def _hash(turn: Record, arm: int) -> Key:
    first, second, third = _stated(turn, arm)
    return fork(fork(fork(to_bits(first), 0), to_bits(second)), to_bits(third))


@kernel
def _sort_into_kinds(w: Record, turn: Record) -> None:
    buckets, kinds, narrowest, w.unit = 2 * w.arms, 0, math.inf, 0.0
    for at in range(buckets):
        w.bucket[at, 0] = -1
    for arm in range(w.arms):
        if not on_offer(turn, arm, 0):
            continue
        belief = _stated(turn, arm)
        at = np.int64(_hash(turn, arm) >> np.uint64(32)) * buckets >> 32
        while w.bucket[at, 0] >= 0 and _stated(turn, w.example[w.bucket[at, 0], 0]) != belief:
            at = at + 1 if at + 1 < buckets else 0
        if w.bucket[at, 0] < 0:
            w.bucket[at, 0], w.example[kinds, 0], w.members[kinds, 0] = kinds, arm, 0.0
            kinds, w.unit = kinds + 1, max(w.unit, belief[1])
            if belief[1] < narrowest:
                w.origin, narrowest = belief[0], belief[1]
        w.kind_of[arm, 0] = w.bucket[at, 0]
        w.members[w.bucket[at, 0], 0] += 1
    w.kinds = kinds


@kernel
def _belief(w: Record, turn: Record, kind: int) -> tuple[float, float, float]:
    """A kind's parameters, rescaled so that no score is too narrow for floats to resolve."""
    first, second, third = _stated(turn, w.example[kind, 0])
    if turn.beliefs.family == BETA:
        return first, second, third
    centre = (first - w.origin) / w.unit
    return centre, max(second / w.unit, 1e-9 * abs(centre), 1e-30), third


@kernel
def _ceiling(family: int, first: float, second: float, third: float, rarity: float) -> float:
    """A score that is passed with a chance of about exp(−rarity) at most."""
    if family == BETA:  # a ratio of two gamma draws, each at its own bound
        high = first + math.sqrt(2 * rarity * first) + rarity
        return log(high / second) + math.sqrt(2 * rarity / second) + rarity / second
    if family == NORMAL:
        return first + second * math.sqrt(2 * rarity)
    return first + second * math.sqrt(third * math.expm1(2 * rarity / third))


@kernel
def _sweep(w: Record, turn: Record) -> None:
    family, rarity, x = turn.beliefs.family, 18 + math.log(w.arms), -math.inf
    for kind in range(w.kinds):
        first, second, third = _belief(w, turn, kind)
        w.ceiling[kind, 0] = _ceiling(family, first, second, third, rarity)
        w.chance[kind, 0], x = LEAST, max(x, w.ceiling[kind, 0])
    w.reached = 0
    for _ in range(MOST_PANELS):
        low = _reach(w, turn, x)
        if not _panel(w, family, x, x - low) > SPENT:
            break
        x = low
    all_won = 0.0
    for at in range(w.reached):
        all_won += w.won[at, 0] * w.copies[at, 0]
    for at in range(w.reached):
        w.chance[w.kind[at, 0], 0] = max(w.won[at, 0] / all_won, LEAST)


@kernel
def _reach(w: Record, turn: Record, x: float) -> float:
    """Take in the kinds that the next panel meets, and return its lower end."""
    family, bend = turn.beliefs.family, 0.0
    q = _logistic(x)
    for at in range(w.reached):
        bend = max(bend, _bend(family, w.first[at, 0], w.second[at, 0], w.third[at, 0], x, q))
    width = 1 / bend if w.reached else 1e300
    if family == BETA:  # flat tails hide a corner near 0
        width = min(width, max(1.5, abs(x) / 3))
    low = x - width
    for kind in range(w.kinds):
        ceiling = w.ceiling[kind, 0]
        if ceiling > low:
            first, second, third = _belief(w, turn, kind)
            edge = min(x, ceiling)
            own = 1 / _bend(family, first, second, third, edge, _logistic(edge))
            if x - edge > own:  # too narrow for this panel, which stops short of it
                low = ceiling
                continue
            at, low = w.reached, max(low, x - own)
            w.kind[at, 0], w.copies[at, 0] = kind, w.members[kind, 0]
            w.first[at, 0], w.second[at, 0], w.third[at, 0] = first, second, third
            w.log_norm[at, 0] = _log_norm(family, first, second, third)
            w.below[at, 0], w.won[at, 0], w.ceiling[kind, 0] = 1.0, 0.0, -math.inf
            w.reached += 1
    return low


@kernel
def _logistic(x: float) -> float:
    return 1 / (1 + exp(min(-x, 700.0)))


@kernel
def _bend(family: int, first: float, second: float, third: float, x: float, q: float) -> float:
    """The reciprocal of a panel's greatest width, from the log-density's slope and curvature."""
    if family == BETA:
        slope, curve = first * (1 - q) - second * q, (first + second) * q * (1 - q)
    else:
        z = (x - first) / second
        curve = 1.0 if family == NORMAL else (third + 1) / (third + z * z)
        slope, curve = curve * z / second, curve / (second * second)
    return abs(slope) / 4 + math.sqrt(curve) / 1.2


@kernel
def _log_norm(family: int, first: float, second: float, third: float) -> float:
    if family == BETA:
        return math.lgamma(first + second) - math.lgamma(first) - math.lgamma(second)
    peak = -math.log(second * math.sqrt(2 * math.pi))
    if family == NORMAL:
        return peak
    if third > 1e4:  # where the difference below would lose its digits
        return peak - 0.25 / third
    return peak + math.lgamma((third + 1) / 2) - math.lgamma(third / 2) - math.log(third / 2) / 2


@kernel
def _panel(w: Record, family: int, x: float, width: float) -> float:
    """Integrate from `x` down by `width`, and return G at the last node."""
    if family == BETA:
        _fill_log_beta(w, x, width)
    else:
        _fill_log_bell(w, family, x, width)
    for item in range(w.reached * NODES):
        w.density[item, 0] = width * exp(w.density[item, 0])
    _fill_below(w)
    for item in range(w.reached * NODES):
        below = w.below_node[item, 0]
        w.below_node[item, 0] = below = below if below > 1e-100 else 1e-100
        w.density[item, 0] /= below
    all_below = repeated(1.0)
    for at in range(w.reached):
        all_below = all_below * _power(load(w.below_node, at * NODES), int(w.copies[at, 0]))
    weights = all_below * load(w.weight, 0)
    for at in range(w.reached):
        w.won[at, 0] += total(weights * load(w.density, at * NODES))
    store(w.all_below, 0, all_below)
    return w.all_below[NODES - 1, 0]


@kernel
def _fill_log_beta(w: Record, x: float, width: float) -> None:
    for node in range(NODES):
        score = x - width * w.node[node]
        softplus = log(1 + exp(-abs(score)))
        w.log_win[node, 0] = min(score, 0.0) - softplus
        w.log_loss[node, 0] = min(-score, 0.0) - softplus
    log_win, log_loss = load(w.log_win, 0), load(w.log_loss, 0)
    for at in range(w.reached):
        power = repeated(w.first[at, 0]) * log_win + repeated(w.second[at, 0]) * log_loss
        store(w.density, at * NODES, repeated(w.log_norm[at, 0]) + power)


@kernel
def _fill_log_bell(w: Record, family: int, x: float, width: float) -> None:
    """The log-densities of normal or Student scores."""
    scores = repeated(x) - repeated(width) * load(w.node, 0)
    for at in range(w.reached):
        z = (scores - repeated(w.first[at, 0])) * repeated(1 / w.second[at, 0])
        store(
            w.density, at * NODES, z * z * repeated(1.0 if family == NORMAL else 1 / w.third[at, 0])
        )
    for item in range(0 if family == NORMAL else w.reached * NODES):
        w.density[item, 0] = log(1 + w.density[item, 0])
    for at in range(w.reached):
        fall = repeated(0.5 if family == NORMAL else (w.third[at, 0] + 1) / 2)
        store(
            w.density, at * NODES, repeated(w.log_norm[at, 0]) - fall * load(w.density, at * NODES)
        )


@kernel
def _fill_below(w: Record) -> None:
    """Each F at each node, and at the panel's lower end."""
    for at in range(w.reached):
        row, passed = at * NODES, repeated(0.0)
        for node in range(NODES):
            share = load(w.partial, node * NODES)
            passed = add_product(passed, share, repeated(w.density[row + node, 0]))
        store(w.below_node, row, repeated(w.below[at, 0]) - passed)
        w.below[at, 0] -= total(load(w.weight, 0) * load(w.density, row))


@kernel
def _power(base: Vector, exponent: int) -> Vector:
    product = repeated(1.0)
    while exponent > 1:
        if exponent & 1:
            product = product * base
        base, exponent = base * base, exponent >> 1
    return product * base
