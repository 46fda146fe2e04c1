"""Decisions, which are read from the JSON that `bridle run` prints. They never change, so they may be kept."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

Value = bool | int | float | str
"""An argument or an object's key. A decimal is a float, and an enum's member is its name."""


@dataclass(frozen=True)
class Position:
    """A source position in a policy."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Refusal:
    """A rejection by one stage, with its rule and the values that the rule read."""

    stage: str
    reason: str
    subject: str
    detail: str
    rule: Position | None
    values: tuple[tuple[str, str], ...]
    suggestions: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


def read_refusal(item: dict[str, Any]) -> Refusal:
    rule = Position(**item["rule"]) if "rule" in item else None
    values = tuple((value["name"], value["value"]) for value in item.get("values", ()))
    suggestions = tuple(item.get("suggestions", ()))
    return Refusal(item["stage"], item["reason"], item.get("subject", ""), item["detail"], rule, values, suggestions)


@dataclass(frozen=True)
class OrderAnswer:
    """The result of an order that arrived for a tick."""

    text: str
    accepted: bool
    issuer: str = ""
    overrides: str | None = None
    """The issuer whose orders a supervisor cancelled."""
    lapsed: bool = False
    """Whether this reports that a standing order has ended by itself on this tick."""
    lapses_after: int | None = None
    """The number of ticks for which a timed order stands."""


def _read_order_answer(item: dict[str, Any]) -> OrderAnswer:
    return OrderAnswer(
        item["text"],
        item["status"] == "accepted",
        item.get("issuer", ""),
        item.get("overrides"),
        item["status"] == "lapsed",
        item.get("lapses_after"),
    )


@dataclass(frozen=True)
class Command:
    """An action with its arguments, and the choice that it comes from."""

    action: str
    args: Mapping[str, Any]
    goal: str | None
    option: str | None
    object: Value | None
    activation: int = field(default=0, compare=False)
    """The number of this start of the command. It is ignored by ==."""

    def __str__(self) -> str:
        args = ", ".join(f"{name}={value!r}" for name, value in self.args.items())
        return f"{self.action}({args})" if args else self.action


def _read_command(item: dict[str, Any]) -> Command:
    args = MappingProxyType(item["args"])
    return Command(item["action"], args, item["goal"], item["option"], item.get("object"), item["activation"])


# Parses the one value that starts at a position of a text.
_scan_json: Callable[[str, int], tuple[Any, int]] = json.JSONDecoder().scan_once  # type: ignore[attr-defined]

# Caches parsed arguments, which often repeat between ticks and are often read more than once.
_args_cache: dict[bytes, Mapping[str, Any]] = {}
_MAX_CACHED_ARGS = 128


class Decision:
    """What one tick decided.

    It stores its JSON line, and parses only the member that is read. The line's keys come in a fixed order, and any
    quote inside its texts is escaped, so a plain search finds the right key.
    """

    __slots__ = ("_answer",)
    __match_args__ = ("action", "args")

    _answer: bytes  # as bridle_tick_packet gives it

    def _parse_value(self, key: str) -> Any:
        line = self.to_json()
        return _scan_json(line, line.index(key) + len(key))[0]

    def _parse_list(self, opening: str) -> Any:
        """Parses the list after `opening`. An argument may have the same key, but is never a list."""
        line = self.to_json()
        start = line.find(opening)
        return _scan_json(line, start + len(opening) - 1)[0] if start >= 0 else ()

    @property
    def tick(self) -> int:
        """The tick's number, from zero."""
        return int(self._parse_value('"tick":'))

    @property
    def command(self) -> Command:
        """The main action. The six properties below are its fields."""
        return Command(self.action, self.args, self.goal, self.option, self.object, self.activation)

    @property
    def action(self) -> str:
        action: str = self._parse_value('"action":')
        return action

    @property
    def args(self) -> Mapping[str, Any]:
        text = self._answer.partition(b"\n")[0]
        if (args := _args_cache.get(text)) is None:
            if len(_args_cache) >= _MAX_CACHED_ARGS:
                _args_cache.clear()
            args = _args_cache[text] = MappingProxyType(_scan_json(text.decode(), 0)[0])
        return args

    @property
    def goal(self) -> str | None:
        """None for the fallback."""
        goal: str | None = self._parse_value('"goal":')
        return goal

    @property
    def option(self) -> str | None:
        option: str | None = self._parse_value('"option":')
        return option

    @property
    def object(self) -> Value | None:
        """The key of the goal's object, or its position if the list has no key."""
        choice = self.to_json().partition('"action":')[0]
        key: Value | None = self._parse_value('"object":') if '"object":' in choice else None
        return key

    @property
    def activation(self) -> int:
        """The number of this start of the main command, for `Agent.outcome`."""
        # Arguments and the commands alongside may have the same key, and come earlier in the line.
        return int(self._answer.rpartition(b'"activation":')[2].partition(b",")[0])

    @property
    def started(self) -> tuple[int, ...]:
        """The activations that start on this tick."""
        return tuple(self._parse_list('"started":['))

    @property
    def halted(self) -> tuple[int, ...]:
        """The activations that were interrupted before they were done or failed."""
        return tuple(self._parse_list('"halted":['))

    @property
    def alongside(self) -> tuple[Command, ...]:
        """The actions that run beside the main one."""
        return tuple(map(_read_command, self._parse_list('"alongside":[')))

    @property
    def admissible(self) -> tuple[str, ...]:
        """The goals that the rules admit, before orders."""
        return tuple(self._parse_list('"admissible":['))

    @property
    def orders(self) -> tuple[OrderAnswer, ...]:
        """The orders that arrived for this tick, and then those that lapsed on it."""
        return tuple(map(_read_order_answer, self._parse_list('"orders":[')))

    @property
    def refusals(self) -> tuple[Refusal, ...]:
        """Unknown facts, a blocking vital goal, refused orders and outcomes, an unmet demand, and broken invariants."""
        return tuple(map(read_refusal, self._parse_list('"refusals":[')))

    def to_json(self) -> str:
        """The line that `bridle run` prints for the same tick."""
        return self._answer.partition(b"\n")[2].decode()

    def __eq__(self, other: Any) -> bool:
        return self._answer == other._answer if isinstance(other, Decision) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._answer)

    def __reduce__(self) -> tuple[Any, ...]:
        return read_decision, (self._answer,)

    def __repr__(self) -> str:
        return f"<Decision {self.tick}: {self.goal or 'fallback'} {self.command}>"


def read_decision(answer: bytes) -> Decision:
    decision = Decision()  # a plain function is faster to call than an __init__
    decision._answer = answer
    return decision


def parse_decision_json(line: bytes) -> Decision:
    """Parses the result of bridle_decision_json, which has no leading line of arguments."""
    return read_decision(line.partition(b'"args":')[2].partition(b"}")[0] + b"}\n" + line)
