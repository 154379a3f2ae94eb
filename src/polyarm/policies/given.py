"""The policy that a user's argument stands for."""

from collections.abc import Callable, Iterable, Mapping
from inspect import isfunction, signature
from typing import Any

from polyarm.errors import InputError
from polyarm.policies.contract import Policy
from polyarm.policies.index import Index
from polyarm.policies.python_policy import PythonPolicy
from polyarm.specs import Spec

PolicyLike = Policy | str | Callable[..., Any]


def one_or_several(given: Any) -> list[Any]:
    """A dict is refused, since its keys would be taken for specs and its policies ignored."""
    if isinstance(given, Mapping):
        raise InputError("Give the policies as a list, not a dict. Each is named by its spec.")
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return [*given] if several else [given]


def as_policy(given: Any) -> Policy:
    """`any_policy`, where only a choice of one arm will do."""
    policy = any_policy(given)
    policy.check_action("arm", "this")
    return policy


def any_policy(given: Any) -> Policy:
    """A policy or its spec; a function of (mean, count, t); or a maker of (arms, rng)."""
    if not callable(given) or (isinstance(given, type) and issubclass(given, Spec)):
        return Policy.of(given)
    if not isfunction(getattr(given, "py_func", given)):
        return PythonPolicy(given)
    makes_learner = [*signature(given).parameters][1:] == ["rng"]
    return PythonPolicy(given) if makes_learner else Index(given)
