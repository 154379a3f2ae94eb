"""Seeded exam questions, whose answers the engine works out."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

from polyarm.course.handout import Handout, Section
from polyarm.course.quiz import estimating, selecting
from polyarm.course.quiz.question import Question
from polyarm.errors import InputError, suggest
from polyarm.specs.parser import brief
from polyarm.specs.rules import seed_or_drawn, whole

__all__ = ["KINDS", "Key", "Question", "Quiz", "quiz"]

KINDS: dict[str, Callable[[Random], Question]] = {
    "average": estimating.average,
    "incremental": estimating.incremental,
    "step-size": estimating.step_size,
    "greedy": selecting.greedy,
    "explore": selecting.explores,
    "epsilon": selecting.epsilon,
    "raise-epsilon": selecting.raising_epsilon,
    "softmax": selecting.softmax,
    "ucb": selecting.ucb,
    "loop": estimating.loop,
}
DEFAULT_QUESTIONS = len(KINDS)
MAX_QUESTIONS = 500
TRIES = 20  # at a question unlike those before it
PRECISION = "Give numbers exactly, or to two decimals or more."


@dataclass(frozen=True, repr=False)
class Quiz(Handout):
    """Prints as a sheet with room for answers, and has `markdown()`, `latex()` and `save(path)`."""

    questions: Sequence[Question]
    kinds: Sequence[str]
    seed: int

    @property
    def key(self) -> "Key":
        """The same questions with their worked answers."""
        return Key(self)

    def sections(self) -> list[Section]:
        asked = (
            Section(f"Question {number}", question.asks, room=True)
            for number, question in enumerate(self.questions, 1)
        )
        # The seed is left to the key, since it would let a student print the answers.
        return [Section("Bandits: a quiz", [PRECISION]), *asked]

    def save_with_key(self, path: str | os.PathLike[str]) -> Path:
        """Write the sheet, such as exam.tex, and beside it exam-key.tex, whose path is returned."""
        self.save(path)
        beside = Path(path).with_stem(f"{Path(path).stem}-key")
        self.key.save(beside)
        return beside


@dataclass(frozen=True, repr=False)
class Key(Handout):
    quiz: Quiz

    def sections(self) -> list[Section]:
        answered = (
            Section(f"Question {number}", [*each.asks, f"Answer: {each.answer}", *each.working])
            for number, each in enumerate(self.quiz.questions, 1)
        )
        return [Section("Bandits: the key to a quiz", [f"Seed {self.quiz.seed}."]), *answered]


def quiz(
    kinds: str | Iterable[str] = (), *, questions: int | None = None, seed: int | None = None
) -> Quiz:
    """Ten questions, or so many, that take the given `KINDS`, or all of them, in turn.

    >>> question = quiz("incremental", seed=0).questions[0]
    >>> question.check(question.answer), question.check(99)
    (True, False)
    """
    count = DEFAULT_QUESTIONS if questions is None else questions
    count = whole(1, MAX_QUESTIONS).check("questions", count)
    seed = seed_or_drawn(seed)
    order, rng = [*islice(cycle(_find(kinds)), count)], Random(seed)
    made: list[Question] = []
    for kind in order:
        for _ in range(TRIES):
            question = KINDS[kind](rng)
            if all(question.asks != earlier.asks for earlier in made):
                break
        made.append(question)
    return Quiz(made, order, seed)


def _find(typed: str | Iterable[str]) -> list[str]:
    text = typed if isinstance(typed, str) else " ".join(map(str, typed))
    words = re.findall(r"[^\s,]+", text.casefold().replace("_", "-").replace("ε", "epsilon"))
    kinds = [word.replace("epsilon-greedy", "epsilon") for word in words]
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"There is no kind of question {brief(kind)}. {suggest(kind, KINDS)}")
    return kinds or [*KINDS]
