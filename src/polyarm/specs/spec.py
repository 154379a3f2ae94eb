"""The base of every policy, problem, schedule and distribution."""

import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
from collections.abc import Callable
from functools import cache, lru_cache, wraps
from typing import Any, ClassVar, Self, dataclass_transform, get_type_hints

from polyarm.errors import SpecError, suggest
from polyarm.specs.parser import Call, brief, parse
from polyarm.specs.rules import ANYTHING, MismatchError, Rule

_MISWRITTEN_NAME = re.compile(r"[^\W\d]\w{,40}[- ]\w[\w -]{,40}(\(|$)")  # as in epsilon-greedy


@dataclass_transform(frozen_default=True)
class Spec:
    """A frozen dataclass whose fields are checked, and whose `str` is its canonical spec.

    Each field is annotated with a `Rule`. A direct subclass founds a family, such as `Policy`,
    with names of its own. A member's name is its class's in snake case, unless it is declared
    with `name=`; `name=None` keeps it out of the family's list.
    """

    name: ClassVar[str]
    family: ClassVar[type["Spec"]]
    _members: ClassVar[dict[str, Any]]
    _fields: ClassVar[list[dataclasses.Field[Any]]]
    _rules: ClassVar[dict[str, Rule]]

    def __init_subclass__(cls, name: str | None = "") -> None:
        made: Any = dataclasses.dataclass(frozen=True, repr=False)(cls)
        cls.__init__ = _explaining(cls.__init__)  # type: ignore[method-assign]
        cls._fields = sorted(dataclasses.fields(made), key=lambda field: field.kw_only is True)
        hints = get_type_hints(cls, include_extras=True)
        cls._rules = {
            field.name: getattr(hints[field.name], "__metadata__", [ANYTHING])[0]
            for field in cls._fields
        }
        cls.name = name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        if Spec in cls.__bases__:
            cls.family, cls._members = cls, {}
        elif name is not None:
            cls._join_family()

    @classmethod
    def _join_family(cls) -> None:
        if not cls.__module__.startswith("polyarm."):
            _import_siblings(cls.family.__module__)
        holder = cls._members.get(cls.name, cls).__module__
        if holder != cls.__module__:  # or a snapshot would open as something else
            raise SpecError(f"{holder} has a {cls.family.name} named {cls.name!r} already.")
        cls._members[cls.name] = cls

    def __post_init__(self) -> None:
        for name, rule in self._rules.items():
            value = rule.check(f"{self.name}: {name}", getattr(self, name), SpecError)
            object.__setattr__(self, name, value)
        self.check()

    def check(self) -> None:
        """Refuse parameters that are right one by one but wrong together."""

    @classmethod
    def members(cls) -> dict[str, type[Self]]:
        """The family's members by name: those in the files beside its own, and in plugins."""
        _import_siblings(cls.family.__module__)
        _import_plugins(cls.family.__module__)
        return dict(sorted(cls._members.items()))

    @classmethod
    def of(cls, given: object) -> Self:
        """The member of this family that an object, a class or a spec's text stands for."""
        if isinstance(given, cls):
            return given
        if isinstance(given, type) and issubclass(given, cls):
            return given()
        if isinstance(given, str) and _MISWRITTEN_NAME.match(given):
            cls.named(given)  # raises, and suggests the name that was meant
        call = parse(given) if isinstance(given, str) else given
        if not isinstance(call, Call):
            raise SpecError(f"{brief(given)} is not a {cls.name} or the spec of one.")
        return cls.named(call.name)(*call.arguments, **call.keywords)

    @classmethod
    def named(cls, text: str) -> type[Self]:
        """The member whose name a text starts with, or an error that suggests another."""
        if not cls.knows(name := _name_in(text)):
            hint = suggest(name, cls.members(), most=100)
            raise SpecError(f"There is no {cls.name} {brief(name)}. {hint}")
        member: type[Self] = cls._members[name]
        return member

    @classmethod
    def knows(cls, text: str) -> bool:
        """Whether a text starts as a member's spec does, and so is not, say, a file's name."""
        name = _name_in(text)
        family: Any = cls.family
        return name.isidentifier() and (_import_home(family, name) or name in cls.members())

    @classmethod
    def usage(cls) -> str:
        """The spec with every parameter, each at its default."""
        return _written(
            cls.name,
            [
                field.name if _required(field) else f"{field.name}={_text(field.default)}"
                for field in cls._fields
            ],
        )

    def __repr__(self) -> str:
        """The main parameters, and the keyword-only ones that differ from their defaults."""
        parts = []
        for place, field in enumerate(self._fields):
            value = getattr(self, field.name)
            if field.kw_only and value == field.default:
                continue
            bare = place == 0 and _required(field) and isinstance(value, tuple | Spec)
            parts.append(_text(value) if bare else f"{field.name}={_text(value)}")
        return _written(self.name, parts)


def nested(family: type[Spec]) -> Rule:
    """The rule for a parameter that is itself a spec."""

    def convert(value: object) -> Spec:
        if isinstance(value, str):
            value = parse(value) if "(" in value else Call(value.strip())
        is_other_word = isinstance(value, Call) and value.is_word and not family.knows(value.name)
        if is_other_word or not isinstance(value, family | Call):
            raise MismatchError
        return family.of(value)

    return Rule(f"a {family.name}", convert)


def _explaining(initialise: Callable[..., None]) -> Callable[..., None]:
    """Turn the TypeError of a call with the wrong parameters into a helpful error."""

    @wraps(initialise)
    def checked(spec: Spec, /, *arguments: object, **keywords: object) -> None:
        known = spec._rules
        for name in keywords.keys() - known.keys():
            raise SpecError(f"{spec.name} has no parameter {name!r}. {suggest(name, known)}")
        try:
            initialise(spec, *arguments, **keywords)
        except TypeError:
            try:
                inspect.signature(initialise).bind(spec, *arguments, **keywords)
            except TypeError as error:
                raise SpecError(f"{spec.name}: {error}. It is written {spec.usage()}.") from None
            raise

    return checked


@cache
def _siblings(module: str) -> list[str]:
    package = importlib.import_module(module.rpartition(".")[0])
    return [each.name for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]


@cache
def _import_siblings(module: str) -> None:
    for sibling in _siblings(module):
        importlib.import_module(sibling)


@lru_cache(maxsize=256)
def _import_home(family: type[Spec], name: str) -> bool:
    """Import files only until one defines the name, trying first the one that is called so."""
    for sibling in sorted(_siblings(family.__module__), key=lambda m: not m.endswith(f".{name}")):
        importlib.import_module(sibling)
        if name in family._members and family._members[name].__module__ == sibling:
            return True
    return False


@cache
def _import_plugins(module: str) -> None:
    """The modules that other packages name in the entry points `polyarm.policies` and the like."""
    from importlib.metadata import entry_points

    for plugin in entry_points(group=module.rpartition(".")[0]):
        try:
            importlib.import_module(plugin.module)
        except Exception as error:
            raise SpecError(f"The plugin {plugin.module} cannot be loaded: {error!r}") from error


def _name_in(text: str) -> str:
    return text.partition("(")[0].strip()


def _required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING


def _written(name: str, parts: list[str]) -> str:
    return f"{name}({', '.join(parts)})" if parts else name


def _text(value: object) -> str:
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, tuple):
        return f"[{', '.join(map(_text, value))}]"
    return getattr(value, "__name__", None) or repr(value)
