"""Gaussian processes of bounded size: one for each arm, or one for all if they have features.

Each is a Bayesian regression on a constant, the linear terms and its landmarks' curved terms, with
A = Σφφᵀ + the prior's precision. Variances are in units of the noise's, and rewards are measured
from the first, so no scale or offset matters. Arms that share a model each add an offset to it.
"""

import math

from polyarm.kernels.apart import never_inline
from polyarm.kernels.compile import kernel
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Lanes, Record
from polyarm.policies.contract import Setting
from polyarm.policies.models.algebra.flat import add_multiple, dot, trim
from polyarm.policies.models.algebra.roots import absorb
from polyarm.policies.models.algebra.triangles import (
    apply,
    apply_transposed,
    entry,
    row_start,
    triangle_room,
    write_row,
)
from polyarm.policies.models.encoder import encoder
from polyarm.policies.models.gp.geometry import count_sides, geometry, locate
from polyarm.policies.models.gp.landmarks import landmarks
from polyarm.policies.models.gp.memory import memory
from polyarm.policies.models.sums import check_memory, sums
from polyarm.policies.models.terms import count_terms, fill_products, terms

# The kinds of weight, and the variance of each kind's part of a prediction before any is learned.
CONSTANT, LINEAR, CURVED, OFFSET = KINDS = 0, 1, 2, 3
FIRST_VARIANCES = 1.0, 3.5, 2.5, 0.01

FEWEST_LANDMARKS = 48
MOST_COORDINATES = 9000  # landmarks times features that vary, in each arm's model
LANDMARKS_A_FREEDOM = 5  # more, for each degree of freedom that the curved terms use


def processes(setting: Setting, most_landmarks: int, discount: float) -> Fields:
    fields = {**encoder(setting), **terms(setting), **memory(setting)}
    shared, room = bool(setting.arm_columns), fields["room"]
    models, size = Lanes(rows=1 if shared else "arms"), fields["linear_room"] + most_landmarks
    floats = 2 * triangle_room(size) + triangle_room(most_landmarks) + room * most_landmarks
    check_memory(1 if shared else setting.arms, floats)
    return {
        **fields,
        **geometry(room),
        **sums(models, size),
        **landmarks(models, 1 + shared, room, most_landmarks),
        "shared": shared,  # not a switch, so that it is compiled once
        "models": 1 if shared else setting.arms,
        "row_discount": discount,
        **dict.fromkeys(["model_terms", "model_linear_terms"], models._replace(dtype="int64")),
        # A term is the linear term `source`, or else the curved term `-1 - source`.
        "source": models._replace(dtype="int64", each=size),
        "root": models._replace(each=triangle_room(size)),
        "weight": models._replace(each=size),
        **dict.fromkeys(["model_misfit", "curved_freedom"], models),
        # Learned factors on the prior's variances: a kind's logarithm, and a linear term's less 1.
        "kind_boost": Lanes(rows=len(KINDS)),
        "term_boost": Lanes(rows=fields["linear_room"]),
        **dict.fromkeys(["kind_size", "kind_freedom"], Lanes(rows=len(KINDS))),
        **dict.fromkeys(["term_size", "term_freedom"], Lanes(rows=fields["linear_room"])),
        **dict.fromkeys(["reward_origin", "prior_mean", "misfit", "fitted_rows"], PER_LANE),
        **dict.fromkeys(["last_fit", "next_fit"], Lanes("int64")),
        **dict.fromkeys(["arm_rows", "arm_total", "arm_residual", "value", "doubt"], PER_ARM),
        **dict.fromkeys(["predicted", "rivalry", "rivals"], PER_LANE),
        **dict.fromkeys(["usual", "probed"], PER_ARM),
        "screened": PER_ARM,
        "context_distance": Lanes(rows=most_landmarks),
        "arm_weight": Lanes(rows=room),
    }


@kernel
def model_of(s: Record, arm: int) -> int:
    return 0 if s.shared else arm + 0


@kernel
def noise_variance(s: Record) -> float:
    return s.misfit[0] / max(s.fitted_rows[0], 1.0)


@kernel
def model_noise(s: Record, model: int) -> float:
    """At least the pooled noise, which steady arms can shrink until a wild one seems known.

    While a model has few rows, its distance from the others may be noise too.
    """
    pooled, rows = noise_variance(s), s.model_rows[model, 0]
    lead = s.moment[model * s.term_room, 0] / rows - s.prior_mean[0] if rows > 1e-9 else 0.0
    squares = s.model_misfit[model, 0] + 2 * pooled + lead * lead / (1 + rows / 2)
    return max(squares / (rows + 2), pooled)


@kernel
def kind_of(source: int) -> int:
    return CURVED if source < 0 else min(source, LINEAR)


@kernel
def kind_variance(s: Record, kind: int) -> float:
    return FIRST_VARIANCES[kind] * math.exp(s.kind_boost[kind, 0])


@kernel
def prior_variance(s: Record, source: int) -> float:
    variance = kind_variance(s, kind_of(source))
    if source <= 0:
        return variance
    return variance * (1 + s.term_boost[source, 0]) / max(s.linear_variance[0], 1.0)


@kernel
def landmarks_wanted(s: Record, model: int) -> float:
    """A model that has found little curvature is spared the cost of many, as is a wide one."""
    wanted = FEWEST_LANDMARKS + LANDMARKS_A_FREEDOM * s.curved_freedom[model, 0]
    if not s.shared:
        wanted = min(wanted, max(MOST_COORDINATES / (1 + s.linear_variance[0]), FEWEST_LANDMARKS))
    return min(wanted, s.most_landmarks)


@kernel
def offset(s: Record, arm: int) -> tuple[float, float]:
    """The mean and variance of what an arm pays beyond the shared model's prediction."""
    if not s.shared:
        return 0.0, 0.0
    variance = 1 / (s.arm_rows[arm, 0] + 1 / kind_variance(s, OFFSET))
    return s.arm_residual[arm, 0] * variance, variance


@kernel
def plain_mean(s: Record, arm: int) -> float:
    """What the same prior would expect of an arm if there were no features."""
    weight = 1 / kind_variance(s, OFFSET if s.shared else CONSTANT)
    return (s.arm_total[arm, 0] + weight * s.prior_mean[0]) / (s.arm_rows[arm, 0] + weight)


@kernel
def linear_term(s: Record, term: int) -> float:
    return s.phi[term, 0] if s.shared else s.x[term, 0]


@kernel
def fill_basis(s: Record, model: int) -> None:
    """Gather the row's linear and curved terms in `s.basis`, in the model's order."""
    size, first = s.model_terms[model, 0], model * s.term_room
    for term in range(size):
        source = s.source[first + term, 0]
        s.basis[term, 0] = s.curved[-1 - source, 0] if source < 0 else linear_term(s, source)
    trim(s.basis, size)


@kernel
def predict(s: Record, model: int) -> tuple[float, float]:
    """The mean and variance of the model's terms, in the row just given to `fill_curved`."""
    fill_basis(s, model)
    size = s.model_terms[model, 0]
    variance = apply(s.whitened, s.root, model * s.triangle_room, s.basis, size)
    for term in range(s.model_linear_terms[model, 0], count_terms(s)):
        variance += prior_variance(s, term) * linear_term(s, term) ** 2
    mean = dot(s.weight, model * s.term_room, s.basis, 0, size) if size else s.prior_mean[0]
    return mean, variance


@kernel
def add_terms(s: Record, model: int) -> None:
    """Give a model the terms that it lacks, as if they had been 0 in all its rows so far."""
    at, first, wanted = model * s.triangle_room, model * s.term_room, count_terms(s)
    for term in range(s.model_terms[model, 0], wanted + s.landmarks[model, 0]):
        linear = s.model_linear_terms[model, 0]
        source = s.source[first + term, 0] = linear if linear < wanted else linear - term - 1
        s.model_linear_terms[model, 0] += linear < wanted
        s.model_terms[model, 0] += 1
        write_row(s.root, at + row_start(term), 0.0, s.basis, term + 1)
        s.root[at + entry(term, term), 0] = math.sqrt(prior_variance(s, source))
        s.weight[first + term, 0] = 0.0 if term else s.prior_mean[0]


@kernel
def correct(s: Record, model: int, error: float, variance: float) -> None:
    """Follow the error of the last `predict`, as solving the sums anew would."""
    size = s.model_terms[model, 0]
    absorb(s.root, model * s.triangle_room, size, s.whitened, s.gain)
    add_multiple(s.weight, model * s.term_room, error / (1 + variance), s.gain, 0, size)
    misfit = error * error / (1 + variance)
    s.misfit[0] += misfit
    s.model_misfit[model, 0] += misfit
    s.fitted_rows[0] += 1


@kernel
def prepare(s: Record) -> None:
    """Make the encoded row ready for any model."""
    never_inline()
    for side in range(count_sides(s)):
        locate(s, side)
    if s.shared:
        fill_products(s)


@kernel
def fill_pulls(s: Record, model: int) -> None:
    """Write to `s.pull` the weights on `s.likeness` that give the model's curved part."""
    first, count = model * s.term_room, s.landmarks[model, 0]
    for term in range(s.model_terms[model, 0]):
        source = s.source[first + term, 0]
        if source < 0:
            s.curved[-1 - source, 0] = s.weight[first + term, 0]
    trim(s.curved, count)
    apply_transposed(s.pull, s.landmark_root, model * s.landmark_room, s.curved, count)
