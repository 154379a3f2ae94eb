from polyarm.kernels.apart import with_steps_apart
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.record import PER_LANE, Record
from polyarm.policies.contract import TURN, Program
from tests.by_hand import run_step


@kernel
def add_up(s, turn):
    s.total[0] += s.amount * turn.step


@kernel
def choose(s, turn):
    call(s.add_up, s, turn)


FIELDS = with_steps_apart({"amount": 2.0, "total": PER_LANE}, add_up=add_up)


def played(fields, turn_fields=TURN):
    turn = Record(turn_fields, 1, 1)
    turn.step = 3
    machine = Program(fields, choose).load(turn)
    run_step(machine, "choose", turn)
    return machine.record


def test_programs_that_add_fields_at_the_end_share_the_code():
    plain, wrapped = played(FIELDS), played({**FIELDS, "more": 5.0}, {**TURN, "more": 7})
    assert plain.add_up == wrapped.add_up
    assert plain.total[0] == wrapped.total[0] == 6


def test_fields_in_any_other_order_are_still_found():
    assert played({"more": 5.0, **FIELDS}, {"more": 7, **TURN}).total[0] == 6
    assert played(dict(reversed(FIELDS.items()))).total[0] == 6
