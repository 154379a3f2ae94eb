import inspect
from typing import Annotated, Any

from typer import Argument

Name = Annotated[str | None, Argument(help="Describe this one in full.")]


def policies(name: Name = None) -> None:
    """List the policies, each with its parameters at their defaults."""
    from polyarm.policies.contract import Policy

    _describe(Policy, name)


def problems(name: Name = None) -> None:
    """List the problems, each with its parameters at their defaults."""
    from polyarm.problems.contract import Problem

    _describe(Problem, name)


def _describe(family: Any, name: str | None) -> None:
    if name is None:
        for member in family.members().values():
            print(f"{member.usage()}\n    {_prose(member).splitlines()[0]}")
    else:
        member = family.named(name)
        print(member.usage(), described(member), sep="\n\n")


def described(kind: Any) -> str:
    """Its docstring, with the parameters that it inherits."""
    own, *bases = map(_prose, kind.__mro__[: kind.__mro__.index(kind.family)])
    inherited = [base.partition("Args:\n")[2] for base in bases if "Args:\n" in base]
    heading = ["\nArgs:"] if inherited and "Args:" not in own else []
    return "\n".join([own, *heading, *inherited])


def _prose(kind: type) -> str:
    return inspect.cleandoc(kind.__doc__ or "").partition(">>>")[0].strip()
