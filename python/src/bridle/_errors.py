"""Exceptions and warnings. A missing or out-of-range fact raises none: it is a refusal in the decision."""

from collections.abc import Mapping
from dataclasses import dataclass

from ._decision import Decision, Refusal


@dataclass(frozen=True)
class Problem:
    """One diagnostic of a policy."""

    file: str
    line: int
    column: int
    message: str
    hint: str


@dataclass(frozen=True)
class StateChanges:
    """The history that does not carry over a swap or a restore, by its source text, such as "since(estop)"."""

    dropped: tuple[str, ...] = ()
    restarted: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """Both kinds, as `discard` takes them."""
        return self.dropped + self.restarted


def read_state_changes(item: Mapping[str, list[str]]) -> StateChanges:
    return StateChanges(tuple(item.get("dropped", ())), tuple(item.get("restarted", ())))


class BridleError(Exception):
    """The base of Bridle's errors. A file that cannot be opened raises the usual OSError."""

    def __str__(self) -> str:
        return str(self.args[0])


class PolicyError(BridleError):
    """A policy does not load."""

    def __init__(self, message: str, problems: tuple[Problem, ...]) -> None:
        super().__init__(message, problems)
        self.problems = problems


class RefusedError(BridleError):
    """An order, a swap or a restore is refused, and nothing has changed. `changes` is the history it would lose."""

    def __init__(self, message: str, refusal: Refusal, changes: StateChanges | None = None) -> None:
        super().__init__(message, refusal, changes)
        self.refusal = refusal
        self.changes = changes or StateChanges()


class RecordingError(BridleError):
    """A tick could not be recorded. Its decision is still valid."""

    def __init__(self, message: str, decision: Decision) -> None:
        super().__init__(message, decision)
        self.decision = decision


class BridleWarning(UserWarning):
    """The policy does not declare a name, so it is ignored."""
