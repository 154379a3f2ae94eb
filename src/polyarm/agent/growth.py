"""Makes an agent's core anew as it meets more columns, categories, states or arms."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from polyarm.agent.arms import Arm, Arms
from polyarm.agent.cells import Where
from polyarm.agent.core import Core
from polyarm.agent.layout import Layout
from polyarm.errors import InputError, LimitError, SpecError
from polyarm.policies.models.states import states_met


def showing(core: Core, context: Any) -> Core:
    """A core with this context in its turn. Calls that must be quickest spell this out."""
    return (
        core if (core.blind if context is None else core.show(context)) else to_fit(core, context)
    )


def to_fit(core: Core, context: Any) -> Core:
    """`showing`, for a context that `Core.show` has passed over."""
    contexts = None if context is None else [context]
    core, cells = for_contexts(core, contexts, 1, "The context".format)
    core.context[:] = cells[0]
    return core


def for_contexts(
    core: Core, contexts: Any, count: int, where: Where = "contexts[{}]".format
) -> tuple[Core, np.ndarray]:
    """A core with room for these contexts, and their cells. None stands for `count` blank ones."""
    if core.blind and (contexts is None or core.reads == "nothing"):
        return core, np.empty((count, 0))
    if contexts is None:
        if count and core.policy.needs_context:
            raise InputError(f"{core.policy} has been choosing by the context, so give it one.")
        contexts = [{}] * count
    columns, cells = core.layout.context.read(contexts, where)
    if len(cells) != count:
        raise InputError(f"Give one context for each of the {count:,}, not {len(cells):,}.")
    layout = core.layout._replace(context=columns)
    if core.reads == "state":
        return _with_states(core, layout, cells), cells
    try:
        return core.laid_out(layout), cells
    except LimitError:
        if layout.widths != core.layout.widths:
            raise
        return core, cells  # categories that find no room share their column's baseline


def _with_states(core: Core, layout: Layout, cells: np.ndarray) -> Core:
    met, most = states_met(core.state), core.program.most_states
    needed = met + len(cells)
    if needed > layout.states:
        needed = met + len({row.tobytes() for row in cells})
    if needed > layout.states:
        layout = layout._replace(states=min(max(needed, 2 * layout.states), most))
    # A batch that may be refused halfway works on a copy.
    return core.laid_out(layout, apart=needed > most and len(cells) > 1)


def adding_arms(core: Core, added: Sequence[Arm], features: Mapping[Arm, Any]) -> Core:
    arms = core.named.changed([*core.named.names, *added])
    return _for_arms(core, arms, np.arange(core.turn.arms), features)


def removing_arms(core: Core, removed: Iterable[Arm]) -> Core:
    gone = np.array(core.named.positions_of(removed, "arms"), int)
    kept = np.delete(np.arange(core.turn.arms), gone)
    arms = core.named.changed([*map(core.named.names.__getitem__, kept.tolist())])
    return _for_arms(core, arms, kept, {})


def with_features(core: Core, features: Mapping[Arm, Any]) -> Core:
    core.named.positions_of(features, "arms")  # refuses strangers, even if features are ignored
    return _for_arms(core, core.named, np.arange(core.turn.arms), features)


def _for_arms(core: Core, arms: Arms, kept: np.ndarray, features: Mapping[Arm, Any]) -> Core:
    """A core for these arms, the first of which were at `kept`. Some may have new features."""
    same_arms = arms is core.named
    if core.program.objects is not None and not same_arms:
        raise SpecError(f"{core.policy} is written in Python for a fixed number of arms.")
    heeded = features if features and core.reads == "features" else {}
    layout, table = core.layout.with_features(arms, core.features[kept], heeded)
    if table.size and not core.features.size and core.books.all_rewards[0]:
        raise InputError(
            "This agent has learned a model for each arm, and arms with features share one. "
            "Give the features to a new agent, from its start."
        )
    if not same_arms or layout.arm.declared != core.layout.arm.declared:
        return core.remade(arms, layout, kept, table)
    core.features[:] = table
    return core.laid_out(layout)
