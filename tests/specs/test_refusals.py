"""A wrong spec is refused with its cause, and nothing in it is evaluated."""

import re

import pytest

import polyarm as pa
from polyarm.specs.parser import MAX_DEPTH, MAX_LENGTH, parse


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gredy", "Did you mean 'greedy'?"),
        ("UCB", "Did you mean 'ucb'?"),
        ("zzz", "Choose from"),
        ("zzz", "'thompson'"),
        ("epsilon-greedy(0.1)", "Did you mean 'epsilon_greedy'?"),
        ("Thompson sampling", "Did you mean 'thompson'?"),
        ("epsilon_greedy(epsilom=0.1)", "Did you mean 'epsilon'?"),
        ("epsilon_greedy(decai(1, 5))", "Did you mean 'decay'?"),
        ("ucb(1, 2)", "It is written ucb(c=2"),
        ("ucb(1, c=2)", "multiple values"),
        ("ucb(c=1, c=2)", "twice"),
        ("fixed", "'arm'"),
        ("ucb(c=2", "never closed"),
        ("", "Cannot read"),
        ("5", "does not start with a name"),
        ("ucb(c=-1)", "c must be a number of at least 0, not -1"),
        ("ucb(c=1e999)", "not inf"),
        ("ucb(c=nan)", "not nan"),
        ("ucb(c=True)", "not True"),
        ("ucb(c='2')", "not '2'"),
        ("ucb(ties=last)", "'random' or 'first'"),
        ("epsilon_greedy(1.5)", "from 0 to 1"),
        ("epsilon_greedy(decay(start=2))", "start must be a number from 0 to 1"),
        ("epsilon_greedy(decay(end=2))", "end must be a number from 0 to 1"),
        ("epsilon_greedy(decay(half_life=0))", "half_life must be a number above 0"),
        ("softmax(0)", "above 0"),
        ("greedy(step_size=0)", "above 0 and at most 1"),
        ("greedy(initial=[])", "initial must be"),
        ("greedy(unbiased=True)", "needs a step_size"),
        ("gradient(baseline=1)", "True or False"),
        ("thompson(prior=[1])", "a list of 2"),
    ],
)
def test_a_wrong_policy(text, cause):
    with pytest.raises(pa.SpecError, match=re.escape(cause)):
        pa.Policy.of(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("testbad", "Did you mean 'testbed'?"),
        ("testbed(arms=0)", "arms must be a whole number from 1"),
        ("testbed(arms=2.5)", "not 2.5"),
        ("testbed(arms=1e12)", "10,000,000"),
        ("bernoulli([])", "one or more"),
        ("bernoulli([0.5, 1.5])", "from 0 to 1"),
        ("gaussian([1, 2], sd=[1])", "sd has 1 values for 2 arms"),
        ("arms([uniform(2, 1)])", "low is above high"),
        ("arms([gausian(0, 1)])", "Did you mean 'gaussian'?"),
        ("abrupt_change(testbed)", "not testbed"),
        ("abrupt_change(four_machines)", "4 arms before and 2 after"),
        ("table('clicks.csv', arm='a')", "how the table is laid out"),
    ],
)
def test_a_wrong_problem(text, cause):
    with pytest.raises(pa.SpecError, match=re.escape(cause)):
        pa.Problem.of(text)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pa.UCB(cc=1), "Did you mean 'c'"),
        (lambda: pa.UCB(float("nan")), "not nan"),
        (lambda: pa.Bernoulli({0.1, 0.2}), "a list"),
        (lambda: pa.Bernoulli(), "'rates'"),
        (lambda: pa.Policy.of(pa.Testbed()), "is not a policy"),
    ],
)
def test_classes_refuse_as_text_does(make, cause):
    with pytest.raises(pa.SpecError, match=cause):
        make()


@pytest.mark.parametrize(
    "text",
    [
        "open(PATH, 'w')",
        "ucb(c=open(PATH, 'w'))",
        "ucb(growth=open(PATH, 'w'))",
        "ucb(growth=lambda t: open(PATH, 'w'))",
        "ucb(c=__import__('pathlib').Path(PATH).touch())",
        "ucb(c=[open(PATH, 'w') for _ in [1]])",
        "fixed(f\"{open(PATH, 'w')}\")",
        "ucb; open(PATH, 'w')",
        "ucb(c=1 + 1)",
        "ucb(**{'c': 1})",
        "ucb(*[1])",
    ],
)
def test_nothing_is_evaluated(text, tmp_path):
    with pytest.raises(pa.SpecError):
        pa.Policy.of(text.replace("PATH", repr(str(tmp_path / "made"))))
    assert not list(tmp_path.iterdir())


def nest(depth):
    return "a(" * depth + "1" + ")" * depth


def test_the_deepest_and_longest_specs_are_read():
    assert parse(nest(MAX_DEPTH)).name == parse("a".ljust(MAX_LENGTH)).name == "a"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (nest(MAX_DEPTH + 1), "nested"),
        (nest(100_000), "nested"),
        ("a(" + "-" * 100_000 + "1)", "nested"),
        ("a".ljust(MAX_LENGTH + 1), "characters"),
    ],
    ids=["deep", "deeper", "signs", "long"],
)
def test_limits_are_refused_briefly(text, cause):
    with pytest.raises(pa.SpecError, match=cause) as refusal:
        parse(text)
    assert len(str(refusal.value)) < 300


@pytest.mark.parametrize(("call", "subject"), [("simulate", "testbed"), ("evaluate", "log.csv")])
def test_a_dict_of_policies_is_not_read_as_its_keys(call, subject):
    with pytest.raises(pa.InputError, match="not a dict"):
        getattr(pa, call)(subject, {"ucb": pa.UCB(c=0.5)})
