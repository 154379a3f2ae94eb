"""How much a log can say of a policy, judged from the weights alone."""

from typing import NamedTuple, Self

from polyarm.inference.offpolicy.bounds import Moments

LARGEST_GAP = 0.05  # the share of a policy's choices that may lie outside the log
FEWEST_ROWS = 10  # effective ones
_SURPRISE = 0.001  # the chance of taking luck in the weights for a fault in the log


class Support(NamedTuple):
    """A row's weight is the policy's chance of the logged arm over the log's. They average 1 if
    the log could have made every choice that the policy makes, and its probabilities are true.

    Attributes:
        effective_size: (Σw)²/Σw², the number of evenly weighted rows that would say as much.
        gap: The share of the policy's choices that the log is shown not to make.
        excess: The weights are too large for the probabilities to be true.
    """

    rows: int
    effective_size: float
    mean_weight: float
    gap: float
    excess: bool

    @classmethod
    def of(cls, weights: Moments, largest: float, unplayed: float = 0.0) -> Self:
        """`unplayed` is the share of its choices that are of arms which are never in the log."""
        rows, mean = round(weights.size), weights.mean
        effective = rows * mean**2 / (mean**2 + weights.sd**2) if mean else 0.0
        # The slack is for probabilities that were rounded when they were written down.
        short = weights.quantile(1 - _SURPRISE, 2 * largest) < 0.999
        excess = weights.quantile(_SURPRISE, 0.0) > 1.02
        return cls(rows, effective, mean, max(unplayed, (1 - mean) * short), excess)

    @property
    def overlap(self) -> float:
        """The share of the policy's choices that the log covers, as far as the weights show."""
        return 1 - self.gap

    @property
    def thin(self) -> bool:
        return self.effective_size < FEWEST_ROWS

    @property
    def objection(self) -> str | None:
        """Why the log cannot tell, if it cannot."""
        if not self.mean_weight:
            return "no row has a choice that it would have made"
        if self.gap > LARGEST_GAP:
            return f"{self.gap:.0%} of its choices are ones that the log hardly ever or never makes"
        # A log of a few rows speaks for itself. A long one lends false weight to a few of its rows.
        if self.effective_size < min(FEWEST_ROWS, self.rows / 10):
            return f"it rests on the equivalent of {self._worth}, out of {self.rows:,}"
        return None

    @property
    def caution(self) -> str | None:
        """What is amiss with an answer that is given."""
        if self.excess:
            return (
                f"its weights average {self.mean_weight:.3g}, not 1, so the probabilities are not "
                "those that made these rows, or rows or arms on offer were left out. "
                "No interval is given"
            )
        if self.thin:
            return f"it rests on the equivalent of {self._worth}, so its value is only a hint"
        if self.gap:
            return (
                f"{self.gap:.2%} of its choices are not in the log, and its intervals allow "
                "for any reward there"
            )
        return None

    @property
    def _worth(self) -> str:
        rows = round(self.effective_size)
        return f"{rows} rows" if rows > 1 else "1 row"
