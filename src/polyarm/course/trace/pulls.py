"""Pulls as a user gives them: typed, in pairs, or in a table."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from polyarm.agent.arms import Arm, Arms, as_list, as_names
from polyarm.course.typed import NUMBER, read_number, tidy
from polyarm.errors import InputError, LimitError
from polyarm.specs.parser import brief
from polyarm.specs.rules import number, whole

Name = TypeVar("Name")
Pull: TypeAlias = tuple[Name, float]

LECTURE = "1:5 2:-20 3:4 4:8 1:5 2:20 3:0 4:-2"
MAX_STEPS = 1000
MAX_ARMS = 100
LONGEST_TEXT = 100 * MAX_STEPS
LARGEST_FILE = 10**7  # bytes
COUNTED = 10  # arms numbered up to this are taken to have every lower number beside them
ARM_COLUMNS = ("arm", "machine", "action")
LAYOUT = ("arm", "reward", "blank", "decimal", "sheet")

_ARM = r"(?:[^\W\d]+ (?=[0-9]))?[^\s:=→,;()\[\]]+?"  # one word, or such as "machine 1"
_END = r"[ ,;)\]]+|\.? ?$"
# In "1:5,2:3" the comma parts two pulls, and in "1:2,5 2:3" it is a decimal mark.
_MARKED = re.compile(rf"[(\[ ]*({_ARM}) ?(?::|=|→|->) ?({NUMBER})(?! ?[:=→])(?:{_END})")
_PAIRED = re.compile(rf"[(\[ ]*({_ARM}), ?({NUMBER})(?![,.]?[0-9])(?:{_END})")


def read_pulls(source: Any, **layout: str | None) -> tuple[list[Pull[str]], Sequence[str]]:
    """Each pull's arm and reward, and notes on anything in a table that was skipped."""
    given = {name: value for name, value in layout.items() if value is not None}
    for name in given.keys() - LAYOUT:
        raise InputError(f"trace has no argument {name!r}.")
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        if not (text := _typed_in(Path(source))):
            return _from_table(source, **given)
        source = text
    elif hasattr(source, "columns"):
        return _from_table(source, **given)
    if given:
        raise InputError(f"{next(iter(given))} is for a table of pulls, and there is none here.")
    if source is None:
        return [], ()
    pulls = _from_text(source) if isinstance(source, str) else _from_pairs(source)
    _check_length(len(pulls))
    return pulls, ()


def name_arms(
    pulls: Sequence[Pull[str]], arms: Iterable[Arm] | int | str | None
) -> tuple[list[str], list[Pull[int]]]:
    """The arms in order, and the pulls with positions for names. "2" will do for "machine 2"."""
    pulled = list(dict.fromkeys(arm for arm, _ in pulls))
    first = 0 if "0" in pulled else 1
    if isinstance(arms, str):
        counted = re.fullmatch("[0-9]{1,9}", arms.strip())
        arms = int(arms) if counted else [name.strip() for name in arms.split(",") if name.strip()]
    if arms is None and set(pulled) <= set(map(str, range(COUNTED + 1))):
        arms = max(map(int, pulled)) + 1 - first
    if isinstance(arms, int):
        arms = range(first, first + whole(1, MAX_ARMS).check("arms", arms))
    known = Arms([*map(str, sorted(pulled, key=_in_order) if arms is None else as_names(arms))])
    if len(known.texts) > MAX_ARMS:
        raise LimitError(f"A trace shows up to {MAX_ARMS} arms, not {len(known.texts):,}.")
    meant = {name.removeprefix("machine "): name for name in known.texts}
    meant |= {name: name for name in known.texts}
    return known.texts, [(known.position(meant.get(arm, arm)), reward) for arm, reward in pulls]


def _in_order(name: str) -> list[Any]:
    """Puts "arm 2" before "arm 10"."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split("([0-9]+)", name)]


def _is_path(text: str) -> bool:
    return os.path.exists(text) or bool(re.search(r"\.[A-Za-z]{2,}$", text))  # noqa: PTH110


def _typed_in(path: Path) -> str:
    """The text of a file that holds pulls as they are typed. Any other file is a table."""
    from polyarm.tables.sources import read_text

    text = read_text(path, LARGEST_FILE) if path.suffix.lower() in ("", ".txt") else ""
    return text if _MARKED.match(tidy(text[:1000])) else ""


def _from_text(typed: str) -> list[Pull[str]]:
    if len(typed) > LONGEST_TEXT:
        raise LimitError(f"A trace takes up to {MAX_STEPS:,} pulls, and this text is too long.")
    pulls: list[Pull[str]] = []
    text, at = tidy(typed), 0
    pattern = _MARKED if re.search("[:=→>]", text) else _PAIRED
    while at < len(text):
        if not ((found := pattern.match(text, at)) and (reward := read_number(found[2]))):
            raise InputError(
                f"Cannot read pull {len(pulls) + 1}, at {brief(text[at:])}. "
                "Write each as arm:reward, such as 1:5 2:-20."
            )
        if re.fullmatch("[-+]?[1-9][0-9]{0,2},[0-9]{3}", found[2]):
            large, small = found[2].replace(",", ""), found[2].replace(",", ".")
            raise InputError(f"The reward {found[2]} could be {large} or {small}. Write one.")
        pulls.append((found[1], float(reward.value)))
        at = found.end()
    return pulls


def _from_pairs(pairs: Any) -> list[Pull[str]]:
    pulls = []
    for pair in as_list(pairs, "The pulls"):
        if len(both := as_list(pair, "A pull")) != 2:
            raise InputError(f"A pull is an arm and its reward, not {brief(pair)}.")
        name = str(as_names(both[:1])[0]).removesuffix(".0")
        pulls.append((name, number().check("A reward", both[1])))
    return pulls


def _from_table(
    source: Any, arm: str | None = None, reward: str = "reward", **options: Any
) -> tuple[list[Pull[str]], Sequence[str]]:
    from polyarm.tables import read_table, read_trials

    if arm is None:
        table = read_table(source, [reward], every_column=True, sheet=options.get("sheet"))
        present = {name.strip().casefold() for name in table.columns}
        arm = next((name for name in ARM_COLUMNS if name in present), ARM_COLUMNS[0])
    read = read_trials(source, arm=arm, reward=reward, **options)
    _check_length(len(read.frame))
    return read.frame.select("arm", "reward").rows(), read.notes


def _check_length(pulls: int) -> None:
    if not pulls:
        raise InputError("There are no pulls. Write each as arm:reward, such as 1:5 2:-20.")
    if pulls > MAX_STEPS:
        raise LimitError(f"A trace takes up to {MAX_STEPS:,} pulls, not {pulls:,}.")
