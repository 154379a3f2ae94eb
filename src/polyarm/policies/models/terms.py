"""The terms φ that a linear model weighs, and its prior on their weights.

A model of one arm weighs the context's features. A model shared by the arms weighs products of a
context's feature and an arm's, the constants included. Products are numbered as they become
possible, so terms are only ever appended.
"""

from polyarm.kernels.compile import kernel
from polyarm.kernels.record import Fields, Lanes, Record, Switch
from polyarm.kernels.vectors import whole_vectors
from polyarm.policies.contract import Setting
from polyarm.policies.models.encoder import ARM, CONTEXT, most_features, width

MOST_PRODUCTS = 1024  # terms, past which a new feature is weighed by itself alone


def terms(setting: Setting) -> Fields:
    """Their fields, which go beside the encoder's."""
    own, arms = most_features(setting.columns or ()), most_features(setting.arm_columns)
    linear_room = whole_vectors(min(own * arms, MOST_PRODUCTS + own + arms))
    return {
        "shared": Switch(bool(setting.arm_columns)),
        "linear_room": linear_room,
        "products": Lanes("int64"),
        "multiplied": Lanes("int64", 2),  # each side's features that have their products
        **dict.fromkeys(["left", "right"], Lanes("int64", linear_room)),
        "phi": Lanes(rows=linear_room),
    }


@kernel
def count_terms(s: Record) -> int:
    return max(s.products[0], 1) if s.shared else width(s, CONTEXT)


@kernel
def fill_products(s: Record) -> bool:
    """Write the terms of the row in `s.x` to `s.phi`, and say whether any is new."""
    own, arms, before = width(s, CONTEXT), width(s, ARM), s.products[0]
    if own > s.multiplied[CONTEXT, 0] or arms > s.multiplied[ARM, 0]:
        for i in range(own):
            for j in range(s.multiplied[ARM, 0] if i < s.multiplied[CONTEXT, 0] else 0, arms):
                if s.products[0] < MOST_PRODUCTS or not (i and j):
                    s.left[s.products[0], 0], s.right[s.products[0], 0] = i, j
                    s.products[0] += 1
        s.multiplied[CONTEXT, 0], s.multiplied[ARM, 0] = own, arms
    for term in range(s.products[0]):
        s.phi[term, 0] = s.x[s.left[term, 0], 0] * s.x[s.room + s.right[term, 0], 0]
    return s.products[0] > before


@kernel
def prior(s: Record, a: int, b: int) -> float:
    """The prior precision between two terms that puts the same `ridge` on each z-score's weight.

    That is ridge·E[φₐφᵦ] as if features were independent. So a new scale changes only the prior.
    """
    if not s.shared:
        return s.ridge * _moment(s, 0, a, b)
    own = _moment(s, 0, s.left[a, 0], s.left[b, 0])
    return s.ridge * own * _moment(s, s.room, s.right[a, 0], s.right[b, 0])


@kernel
def _moment(s: Record, base: int, i: int, j: int) -> float:
    means = (s.centre[base + i, 0] if i else 1.0) * (s.centre[base + j, 0] if j else 1.0)
    return means + s.spread[base + i, 0] ** 2 if i == j else means
