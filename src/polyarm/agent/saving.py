"""An agent's core to a snapshot and back."""

import numpy as np

from polyarm.agent.arms import Arms, as_names
from polyarm.agent.cells import check_width
from polyarm.agent.columns import Columns
from polyarm.agent.core import Core
from polyarm.agent.layout import Layout
from polyarm.agent.snapshot import Manifest, Snapshot, decode, encode
from polyarm.agent.tickets import COLUMNS, MAX_OUTSTANDING, Tickets
from polyarm.errors import InputError, LimitError, SnapshotError, SpecError
from polyarm.kernels.record import ALIGNMENT, Lanes, record_size
from polyarm.policies.contract import ARM_NUMBER, GONE, Policy, Setting
from polyarm.specs.actions import BOX, Box, Sets
from polyarm.specs.parser import brief


def to_bytes(core: Core) -> bytes:
    if core.program.objects is not None:
        raise SnapshotError(f"{core.policy} keeps its state in Python. Pickle the agent.")
    return encode(capture(core))


def from_bytes(data: bytes, given: Policy | None, source: str) -> Core:
    try:
        snapshot = decode(data, source)
        policy = _policy_for(snapshot.manifest.policy, given, source)
        try:
            return restore(snapshot, policy)
        except InputError as error:
            raise SnapshotError(f"{source} is damaged: {str(error).rstrip('.')}.") from None
    except MemoryError:
        raise LimitError(f"{source} needs more memory than is free.") from None


def _policy_for(spec: str, given: Policy | None, source: str) -> Policy:
    if given and str(given) != spec:
        raise SnapshotError(f"{source} was saved with {brief(spec)}, not {given}.")
    try:
        return given or Policy.of(spec)
    except SpecError as error:
        advice = f"If that is yours, give it as policy=. {error}"
        raise SnapshotError(f"{source} needs {brief(spec)}. {advice}") from None


def capture(core: Core) -> Snapshot:
    arms, tickets, space = core.named, core.tickets, core.layout.space
    manifest = Manifest(
        policy=str(core.policy),
        arms=list(arms.names),
        founders=list(arms.founders) if arms.founders else None,
        probabilities=core.explains,
        max_outstanding=tickets.most,
        step=core.turn.step,
        decisions=tickets.table.issued,
        serials=core.books.serials,
        prefixes={prefix: (span.start, span.stop) for prefix, span in tickets.prefixes().items()},
        columns=_listed(core.layout.context),
        arm_columns=_listed(core.layout.arm),
        states=core.layout.states if core.program.reads == "state" else None,
        costs=space.costs if isinstance(space, Sets) else None,
        box=[*zip(*space, strict=True)] if isinstance(space, Box) else [],
    )
    arrays = {name: held.array.flatten() for name, held in core.held().items()}
    waiting = {f"waiting.{name}": column.ravel() for name, column in tickets.waiting().items()}
    features = {"features": core.features.flatten()} if core.features.size else {}
    return Snapshot(manifest, arrays | waiting | features)


def _listed(columns: Columns) -> dict[str, list[float]]:
    return dict(zip(columns.names, map(sorted, columns.codes), strict=True))


def _columns(listed: dict[str, list[float]]) -> Columns:
    check_width(len(listed))
    return Columns([*listed], [*map(frozenset, listed.values())])


def restore(snapshot: Snapshot, policy: Policy) -> Core:
    """Its arrays are checked against the manifest before room is made for what that claims."""
    manifest = snapshot.manifest
    _saved(snapshot, "books.serial", "int64", len(manifest.arms))
    arms = Arms(as_names(manifest.arms), manifest.founders)
    layout = Layout(_columns(manifest.columns), _columns(manifest.arm_columns))
    layout = layout._replace(states=manifest.states or layout.states)
    if policy.action != "arm":
        sets = policy.action == "set"
        space = Sets(costs=manifest.costs) if sets else BOX.check("box", manifest.box)
        layout = layout._replace(space=space)
    _check_state_size(snapshot, policy, layout.setting(arms))
    cells = len(arms.names) * len(layout.arm.names)
    features = _saved(snapshot, "features", "float64", cells) if cells else np.empty(0)
    core = Core(policy, arms, layout, manifest.probabilities, _tickets(snapshot, layout.width))
    core.features[:] = features.reshape(core.features.shape)
    core.turn.step, core.books.serials = manifest.step, manifest.serials
    for name, (declared, array) in core.held().items():
        saved = _saved(snapshot, name, declared.dtype, array.size)
        if declared.dtype == ARM_NUMBER:
            _require(((saved < len(arms.names)) | (saved == GONE)).all(), name)
        array[:] = saved.reshape(array.shape)
    return core


def _check_state_size(snapshot: Snapshot, policy: Policy, setting: Setting) -> None:
    fields = policy.program(setting).fields
    state = {name: field for name, field in fields.items() if isinstance(field, Lanes)}
    needed, padding = record_size(state, setting.arms, 1), 2 * ALIGNMENT * (len(state) + 1)
    if needed > padding + 8 * sum(map(len, snapshot.arrays.values())):
        raise SnapshotError(f"its arrays are too short for a state of {needed:,} bytes")


def _tickets(snapshot: Snapshot, width: int) -> Tickets:
    manifest, arrays = snapshot
    most = MAX_OUTSTANDING.check("max_outstanding", manifest.max_outstanding)
    prefixes = {prefix: range(*span) for prefix, span in manifest.prefixes.items()}
    tickets = Tickets(most, width, manifest.decisions, prefixes)
    count = len(arrays.get("waiting.number", ()))
    waiting = {name: _saved(snapshot, f"waiting.{name}", COLUMNS[name], count) for name in COLUMNS}
    age = manifest.decisions - waiting["number"]
    _require(((age >= 0) & (age < min(most, manifest.decisions))).all(), "waiting.number")
    _require((waiting["serial"] >= 0).all(), "waiting.serial")
    if width:
        cells = _saved(snapshot, "waiting.cells", "float64", count * width)
        waiting["cells"] = cells.reshape(count, width)
    tickets.hold(waiting)
    return tickets


def _saved(snapshot: Snapshot, name: str, dtype: str, size: int) -> np.ndarray:
    _require(name in snapshot.arrays, name)
    saved = snapshot.arrays[name]
    _require((saved.dtype.name, saved.size) == (dtype, size), name)
    return saved


def _require(holds: object, name: str) -> None:
    if not holds:
        raise SnapshotError(f"its array {name!r} is missing, or does not fit the rest")
