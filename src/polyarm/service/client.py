"""A client for the service. It needs the standard library alone."""

import json
import math
import random
import secrets
import threading
import time
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from numbers import Integral
from typing import Any, NamedTuple, Self
from urllib.parse import SplitResult, quote, urlencode, urlsplit
from uuid import UUID

from polyarm.errors import InputError
from polyarm.service.errors import ConflictError, UnavailableError, error_for

Arm = str | int | float
Key = str | int | UUID  # an id or a unit, which is sent as its text
FIRST_PAUSE_S = 0.05
ADMIN_TIMEOUT_S = 60.0  # the service may have a policy to compile


class Choice(NamedTuple):
    """A decision of the service. With no `id`, it is the fallback, and no trial."""

    id: str | None
    arm: Arm
    probability: float | None


class SetChoice(NamedTuple):
    """A set or a ranked list from the service. With no `id`, it is the fallback."""

    id: str | None
    arms: list[Arm]
    probabilities: list[float] | None


class PointChoice(NamedTuple):
    """A number in an interval, or a list in a box. With no `id`, it is the fallback."""

    id: str | None
    point: float | list[float]
    density: float | None


class Client:
    """One bandit of a running service. It is safe to share between threads.

    Every call is safe to repeat, so it is sent again after a time-out or a 503.

    Args:
        fallback: The arm that `choose` gives while the service is down or the bandit is paused.
            Without one, it raises. For a bandit that chooses sets it is a list, perhaps empty.
        fallback_point: The same, for a bandit that chooses points.
        timeout: Seconds to wait for each attempt.
        retries: Attempts after the first, with pauses that double from 0.05 s.
    """

    def __init__(
        self,
        address: str,
        bandit: str,
        *,
        token: str | None = None,
        fallback: Arm | list[Arm] | None = None,
        fallback_point: float | list[float] | None = None,
        timeout: float = 1.0,
        retries: int = 2,
    ) -> None:
        parts = _parsed(address)
        if not (isinstance(bandit, str) and bandit):
            raise InputError(f"A bandit's name is a text, not {bandit!r}.")
        if not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
            raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
        if not (isinstance(retries, int) and retries >= 0):
            raise InputError(f"retries must be a whole number, 0 or more, not {retries!r}.")
        self._host = str(parts.hostname)
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._connect = partial(kind, self._host, parts.port or kind.default_port)
        self._path = f"{parts.path.rstrip('/')}/v1/bandits/{quote(bandit, safe='')}"
        self._headers = {"Content-Type": "application/json"}
        self._headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self.fallback, self.timeout, self.retries = fallback, timeout, retries
        self.fallback_point = fallback_point
        self._idle: list[HTTPConnection] = []
        self._lock = threading.Lock()
        weakref.finalize(self, _close_all, self._idle)

    def create(self, arms: Iterable[Arm] | None = None, **settings: Any) -> dict[str, Any]:
        """Make the bandit if it is not there. `settings` are those of PUT, such as `policy`."""
        return self._admin("PUT", "", {"arms": None if arms is None else list(arms), **settings})

    def change(self, **settings: Any) -> dict[str, Any]:
        """Set `arms`, `paused`, `reward_window_s`, `default_reward`, `budget` or `costs`."""
        return self._admin("PATCH", "", settings)

    def status(self) -> dict[str, Any]:
        return self._admin("GET", "")

    def analysis(self, control: Arm | None = None) -> dict[str, Any]:
        """The verdict, and with a `control` each arm's lift over it."""
        query = "" if control is None else "?" + urlencode({"control": control})
        return self._admin("GET", "/analysis" + query)

    def log(self, details: bool = False) -> bytes:
        """The closed trials as CSV. `details` adds the columns `defaulted` and `late_reward`."""
        return self._call("GET", "/log" + "?details=true" * details, None, ADMIN_TIMEOUT_S)

    def choose(
        self,
        context: Any = None,
        among: Sequence[Arm] | None = None,
        *,
        unit: Key | None = None,
        id: Key | None = None,
    ) -> Any:
        """A `Choice`, or a `SetChoice` or `PointChoice` from a bandit that chooses those."""
        decision_id = _as_text(id) or secrets.token_hex(16)
        question = {"id": decision_id, "unit": _as_text(unit), "context": context, "among": among}
        try:
            answer = json.loads(self._call("POST", "/decisions", question, self.timeout))
        except (UnavailableError, ConflictError):
            if self.fallback is None and self.fallback_point is None:
                raise
            return self._fall_back([] if among is None else list(among))
        if "point" in answer:
            return PointChoice(answer["id"], answer["point"], answer["density"])
        if "arms" in answer:
            return SetChoice(answer["id"], answer["arms"], answer["probabilities"])
        return Choice(answer["id"], answer["arm"], answer["probability"])

    def _fall_back(self, among: list[Arm]) -> Choice | SetChoice | PointChoice:
        fallback: Any = self.fallback
        if self.fallback_point is not None:
            return PointChoice(None, self.fallback_point, None)
        if isinstance(fallback, list):
            return SetChoice(None, [arm for arm in fallback if not among or arm in among], None)
        return Choice(None, fallback if not among or fallback in among else among[0], None)

    def update(
        self,
        decision: Choice | SetChoice | PointChoice | Key,
        reward: float | Sequence[float],
        cost: Sequence[float] | None = None,
    ) -> str:
        """Returns "recorded", "repeated" or "late"; or "ignored", for a fallback."""
        decision_id = getattr(decision, "id", decision)
        if decision_id is None:
            return "ignored"
        report = {"id": _as_text(decision_id), "reward": reward, "cost": cost}
        return str(json.loads(self._call("POST", "/rewards", report, self.timeout))["status"])

    def close(self) -> None:
        with self._lock:
            _close_all(self._idle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _admin(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        return dict(json.loads(self._call(method, path, body, ADMIN_TIMEOUT_S)))

    def _call(self, method: str, path: str, body: object, timeout: float) -> bytes:
        try:
            data = None if body is None else json.dumps(body, allow_nan=False, default=_plain)
        except (TypeError, ValueError) as error:
            raise InputError(f"This cannot be sent: {error}.") from None
        for attempt in range(self.retries):
            try:
                return self._attempt(method, path, data, timeout)
            except UnavailableError:
                time.sleep(min(FIRST_PAUSE_S * 2**attempt, 1.0) * random.uniform(0.5, 1))
        return self._attempt(method, path, data, timeout)

    def _attempt(self, method: str, path: str, data: str | None, timeout: float) -> bytes:
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        connection = idle or self._connect()
        connection.timeout = timeout
        try:
            if connection.sock:
                connection.sock.settimeout(timeout)
            connection.request(method, self._path + path, data and data.encode(), self._headers)
            response = connection.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            connection.close()
            self.close()  # the idle ones have most likely gone too
            if idle and not isinstance(error, TimeoutError):  # servers close those left idle
                return self._attempt(method, path, data, timeout)
            raise UnavailableError(f"{self._host} did not answer: {error}.") from error
        with self._lock:
            self._idle.append(connection)
        if response.status < 300:
            return content
        try:
            detail = json.loads(content)["detail"]
        except (ValueError, KeyError, TypeError):  # a proxy's own page
            detail = f"{response.status} {response.reason}"
        raise error_for(response.status, detail)


def _parsed(address: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(str(address))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    raise InputError(f"An address looks like http://localhost:8000, not {address!r}.")


def _as_text(key: object) -> object:
    return str(key) if isinstance(key, Integral | UUID) else key


def _close_all(connections: list[HTTPConnection]) -> None:
    while connections:
        connections.pop().close()


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, and sums of money."""
    if isinstance(value, Decimal):
        return float(value)
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} is not a number, a text or a list")
    return value.tolist()
