"""The linear programme behind a budget: how often to pull each arm, to earn most at a given pace.

At a price λ on money, the best set has the arms with the largest positive value − λ·cost. The
optimum mixes two such sets, one dearer than the pace and one cheaper. Pricing money where those two
are equally good either finds a better set to replace one of them, or shows that there is none.
"""

from polyarm.kernels.compile import kernel
from polyarm.kernels.random import GOLDEN
from polyarm.kernels.record import PER_ARM, PER_LANE, Array, Fields, Record
from polyarm.policies.ranking import RANKING, next_best, start_ranking

# The answer: play the arms marked `dear` in a share `dear_share` of rounds, and else the `cheap`.
ALLOCATION: Fields = {
    **dict.fromkeys(["dear", "cheap", "trial", "surplus"], PER_ARM),
    "dear_share": PER_LANE,
    **RANKING,
}
MOST_TRIALS = 100
ROUNDING = 1e-12


@kernel
def allocate(s: Record, value: Array, cost: Array, slots: int, pace: float) -> float:
    """Solve it for at most `slots` arms a round, and return what a round then earns."""
    dear_value, dear_cost = _try(s, value, cost, slots, 0.0)
    for arm in range(s.arms):
        s.dear[arm, 0], s.cheap[arm, 0] = s.trial[arm, 0], 0.0
    s.dear_share[0] = 1.0
    if dear_cost <= pace:
        return dear_value
    cheap_value = cheap_cost = 0.0
    for _ in range(MOST_TRIALS):
        price = (dear_value - cheap_value) / (dear_cost - cheap_cost)
        earns, costs = _try(s, value, cost, slots, price)
        if earns - cheap_value - price * (costs - cheap_cost) <= ROUNDING * dear_value:
            break
        if costs > pace:
            dear_value, dear_cost = earns, costs
            _copy(s.dear, s.trial, s.arms)
        else:
            cheap_value, cheap_cost = earns, costs
            _copy(s.cheap, s.trial, s.arms)
    s.dear_share[0] = share = (pace - cheap_cost) / (dear_cost - cheap_cost)
    return cheap_value + share * (dear_value - cheap_value)


@kernel
def _try(s: Record, value: Array, cost: Array, slots: int, price: float) -> tuple[float, float]:
    """Mark the best set at this price in `trial`, and return its value and its cost."""
    worthwhile = 0
    for arm in range(s.arms):
        s.surplus[arm, 0] = value[arm, 0] - price * cost[arm, 0]
        s.trial[arm, 0] = s.surplus[arm, 0] > 0
        worthwhile += s.surplus[arm, 0] > 0
    if worthwhile > slots:
        for arm in range(s.arms):
            s.trial[arm, 0] = 0.0
        start_ranking(s, s.surplus, 0.0)
        for place in range(slots):
            s.trial[next_best(s, place, slots, GOLDEN), 0] = 1.0
    earns = costs = 0.0
    for arm in range(s.arms):
        if s.trial[arm, 0]:
            earns, costs = earns + value[arm, 0], costs + cost[arm, 0]
    return earns, costs


@kernel
def _copy(out: Array, source: Array, count: int) -> None:
    for row in range(count):
        out[row, 0] = source[row, 0]
