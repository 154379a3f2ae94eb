"""Answers a group of requests for decisions, and adds the new ones to the log."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from msgspec import json, structs

from polyarm.agent.arms import Arm
from polyarm.errors import LimitError, PolyarmError
from polyarm.service.errors import ConflictError
from polyarm.service.ledger import Bandit
from polyarm.service.lookup import ID, UNIT, id_prefixes, look_up
from polyarm.service.messages import MAX_FEATURES, AnyAnswer, Context, Question
from polyarm.service.model import arm_names
from polyarm.service.schema import ENTRY, NO_ARM, Entry, features, handles
from polyarm.service.store import insert_many

_MOVE_HANDLES = handles.update().where(
    handles.c.bandit == sa.bindparam("which"), handles.c.handle == sa.bindparam("unit")
)


def decide(bandit: Bandit, questions: Sequence[Question]) -> list[AnyAnswer | PolyarmError]:
    group = _Group(bandit, questions)
    answers: list[AnyAnswer | PolyarmError] = []
    for question in questions:
        try:
            answers.append(group.answer(question))
        except PolyarmError as error:
            answers.append(error)
    group.store()
    return answers


def feature_values(context: Context) -> dict[str, Any]:
    """A context by the names of its features. Those of a list are x0, x1, …"""
    return context if isinstance(context, dict) else {f"x{at}": x for at, x in enumerate(context)}


def _encoded(value: object) -> str | None:
    return json.encode(value).decode() if value else None


class _Group:
    def __init__(self, bandit: Bandit, questions: Sequence[Question]) -> None:
        self.bandit, self.row, self.model = bandit, bandit.row, bandit.model()
        ids = [ID + question.id for question in questions if question.id]
        units = [UNIT + question.unit for question in questions if question.unit]
        self.stored = look_up(bandit, ids + units)
        self.fresh: dict[str, list[Entry]] = {}  # by handle
        self.made: list[Entry] = []
        self.new_features: list[str] = []
        self._prefixes = id_prefixes(len(questions) - len(ids))

    def answer(self, question: Question) -> AnyAnswer:
        action, names = self.model.action, self.model.names
        action.check_question(question)
        decision = self._known(ID, question.id) or self._decide(question)
        removed = any(entry.arm not in names for entry in decision if entry.arm != NO_ARM)
        return action.answer(
            question.id or decision[0].id, decision, self._all_names if removed else names
        )

    def _decide(self, question: Question) -> list[Entry]:
        if self.row.paused:
            raise ConflictError(f"{self.row.name} is paused.")
        decision = self._known(UNIT, question.unit)
        if not (decision and self._on_offer(decision[0].arm, question.among)):
            decision = self._choose(question, trial=not decision)
            if question.unit:
                self.fresh[UNIT + question.unit] = decision
        if question.id:
            self.fresh[ID + question.id] = decision
        return decision

    def _known(self, kind: str, key: str | None) -> list[Entry] | None:
        return (self.fresh.get(kind + key) or self.stored.get(kind + key)) if key else None

    def _on_offer(self, arm: int, among: Sequence[Arm] | None) -> bool:
        return arm in self.model.names and (among is None or self.model.names[arm] in among)

    @cached_property
    def _all_names(self) -> dict[int, Arm]:
        return arm_names(self.bandit.connection, self.row.id)

    def _choose(self, question: Question, trial: bool) -> list[Entry]:
        row, model, context = self.row, self.model, question.context or None
        unseen = self._unseen_features(context) if context else []
        first, left = model.decided + 1, row.budget_left
        picks = model.choose(context, question.among, left)
        if unseen:
            self._features.update(unseen)
            self.new_features += unseen
        name = question.id or f"{next(self._prefixes)}{first}"
        context_text, among_text = _encoded(context), _encoded(question.among)
        for place, pick in enumerate(picks):
            entry = Entry(
                bandit=row.id,
                number=first + place,
                id=name,
                time=self.bandit.now,
                trial=trial and pick.arm != NO_ARM,
                arm=pick.arm,
                probability=pick.probability,
                point=pick.point,
                place=place,
                size=pick.size,
                budget_left=left,
                reserved=model.prices.get(pick.arm),
                knew=model.closed,
                stream=model.stream,
                context=context_text,
                among=among_text,
                default_reward=row.default_reward or 0.0,
            )
            self.made.append(entry)
            self.bandit.counts[pick.arm]["decisions"] += entry.trial
            if entry.reserved:
                row.budget_left -= entry.reserved
        return self.made[-len(picks) :]

    @cached_property
    def _features(self) -> set[str]:
        names = sa.select(features.c.name).filter_by(bandit=self.row.id)
        self.model.features.update(self.bandit.connection.scalars(names))
        return self.model.features

    def _unseen_features(self, context: Context) -> list[str]:
        if self.model.features.issuperset(names := feature_values(context)):
            return []
        unseen = [name for name in names if name not in self._features]
        if len(self._features) + len(unseen) > MAX_FEATURES:
            raise LimitError(f"A bandit's contexts may use {MAX_FEATURES:,} different names.")
        return unseen

    def store(self) -> None:
        execute, row = self.bandit.connection.execute, self.row
        if self.made:
            insert_many(self.bandit.connection, [*ENTRY], [*map(structs.astuple, self.made)])
            row.decided, row.latest_time = self.model.decided, self.bandit.now
            row.next_close = row.next_close or self.bandit.now + row.reward_window_s
        added, moved = [], []
        for handle, (first, *_) in self.fresh.items():
            if handle in self.stored:
                moved.append({"which": row.id, "unit": handle, "number": first.number})
            else:
                added.append((row.id, handle, first.number))
        if added:
            insert_many(self.bandit.connection, [*handles.c], added)
        if moved:
            execute(_MOVE_HANDLES, moved)
        if self.new_features:
            places = enumerate(self.new_features, len(self._features) - len(self.new_features))
            rows = [{"bandit": row.id, "name": name, "place": place} for place, name in places]
            execute(features.insert(), rows)
