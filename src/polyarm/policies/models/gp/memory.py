"""The latest rewarded rows as they came, so that a model can be fitted to them anew."""

from polyarm.kernels.apart import never_inline
from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import from_bits, to_bits
from polyarm.kernels.record import Fields, Lanes, Record
from polyarm.policies.contract import ARM_NUMBER, Setting
from polyarm.policies.models.encoder import ARM, CONTEXT, encode

MOST_ROWS = 8192
OUT_BITS = 0x7FF0000000000000  # flipped in a kept cell, so that a column added later is `LEFT_OUT`


def memory(setting: Setting) -> Fields:
    """Its fields, which go beside the encoder's."""
    columns, arm_columns = len(setting.columns or ()), len(setting.arm_columns)
    return {
        "rows_kept": Lanes("int64"),  # ever
        "kept_context": Lanes("int64", MOST_ROWS, columns),
        "kept_features": Lanes("int64", MOST_ROWS, arm_columns),
        "kept_arm": Lanes(ARM_NUMBER, MOST_ROWS),
        **dict.fromkeys(["kept_reward", "kept_surprise"], Lanes(rows=MOST_ROWS)),
        "recalled": Lanes(rows=max(columns, arm_columns)),
    }


@kernel
def keep_row(s: Record, turn: Record, reward: float, surprise: float) -> None:
    slot = s.rows_kept[0] % MOST_ROWS
    s.rows_kept[0] += 1
    s.kept_arm[slot, 0], s.kept_reward[slot, 0] = turn.arm[0], reward
    s.kept_surprise[slot, 0] = surprise
    for column in range(s.columns):
        s.kept_context[slot * s.columns + column, 0] = to_bits(turn.context[column, 0]) ^ OUT_BITS
    for column in range(s.arm_columns):
        cell = turn.context[s.columns + column, 0]
        s.kept_features[slot * s.arm_columns + column, 0] = to_bits(cell) ^ OUT_BITS


@kernel
def slot_of(s: Record, age: int) -> int:
    """Where a row is kept. The latest has the age 0."""
    return (s.rows_kept[0] - 1 - age) % MOST_ROWS


@kernel
def recall(s: Record, slot: int) -> None:
    """Write a kept row's features to `s.x`, as the encoder now sees them."""
    never_inline()
    for column in range(s.columns):
        s.recalled[column, 0] = from_bits(s.kept_context[slot * s.columns + column, 0] ^ OUT_BITS)
    encode(s, CONTEXT, s.recalled, 0)
    if s.shared:
        for column in range(s.arm_columns):
            bits = s.kept_features[slot * s.arm_columns + column, 0]
            s.recalled[column, 0] = from_bits(bits ^ OUT_BITS)
        encode(s, ARM, s.recalled, 0)
