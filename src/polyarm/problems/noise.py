"""The two common ways to pay a reward around its mean.

A step has one draw of luck whichever arm is pulled, so policies that are compared share it.
"""

from polyarm.kernels.compile import kernel
from polyarm.kernels.normal import normal_pairs
from polyarm.kernels.random import Key, fork, key_for, uniform
from polyarm.kernels.record import Fields, Lanes, Record
from polyarm.kernels.record_type import scratch
from polyarm.problems.contract import NOISE


@kernel
def luck(world: Record, lane: int) -> Key:
    return fork(key_for(world, NOISE, lane), 0)


@kernel
def pay_bernoulli(p: Record, world: Record) -> None:
    for lane in range(world.lanes):
        world.reward[lane] = uniform(luck(world, lane)) < world.expected[lane]


def gaussian_noise(sd: float) -> Fields:
    """The fields that `pay_gaussian` works on."""
    return {"sd": sd, "now": Lanes("float32"), "spare": Lanes("float32")}


@kernel
def pay_gaussian(p: Record, world: Record) -> None:
    # Normal draws come in pairs: one for an odd step, and one kept for the next.
    if world.step % 2:
        bits = scratch(world, Key(0))
        for lane in range(world.lanes):
            bits[lane] = luck(world, lane)
        normal_pairs(p.now, p.spare, bits, world)
    for lane in range(world.lanes):
        z = p.now[lane] if world.step % 2 else p.spare[lane]
        world.reward[lane] = world.expected[lane] + p.sd * z
