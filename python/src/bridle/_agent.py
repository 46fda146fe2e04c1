"""Agents."""

import json
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping
from ctypes import byref
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from functools import lru_cache
from numbers import Real
from types import NoneType
from typing import Any

from ._decision import Decision, parse_decision_json, read_decision
from ._errors import BridleError, BridleWarning, RecordingError, StateChanges, read_state_changes
from ._library import Handle, StrPath, check_activation, encode_names, encode_path, encode_text, get_library
from ._packets import MAX_CACHED_LAYOUTS, NO_READINGS, PACKING_ERRORS, Pack
from ._policy import Policy
from ._readings import get_fields, get_member_name, to_json
from .shapes import Shape


@dataclass(frozen=True)
class StandingOrder:
    """An order in force."""

    text: str
    holes: Mapping[str, str]
    forbids: tuple[str, ...]
    demands: str | None
    issuer: str = ""
    ticks_left: int | None = None
    """The number of ticks for which a timed order still stands."""


def _read_standing_order(item: dict[str, Any]) -> StandingOrder:
    forbids, demands = tuple(item["forbids"]), item["demands"] or None
    return StandingOrder(item["text"], item["holes"], forbids, demands, item["issuer"], item.get("ticks_left"))


def _format_param(value: object) -> str:
    """Returns value in the policy's syntax."""
    if isinstance(value, Enum):
        return get_member_name(value)
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    return str(value).lower() if isinstance(value, bool) else str(value)


class Agent:
    """An agent, with its own facts, orders and memory. Tick it from one thread; orders may come from any."""

    restore_changes = StateChanges()
    """The history that did not carry over from `snapshot`."""

    def __init__(
        self,
        policy: Policy,
        *,
        record: StrPath | None = None,
        overwrite: bool = False,
        memory: StrPath | None = None,
        snapshot: bytes | None = None,
        discard: Iterable[str] = (),
        params: Mapping[str, object] | None = None,
        seed: int | None = None,
    ) -> None:
        """Starts an agent, new or from a snapshot.

        `record` is a file for its recording, which must not exist unless `overwrite` is set.
        `memory` is a file that it starts from, and adds what it has learned to when it is closed.
        `discard` names the history of `snapshot` that may be lost, as in `swap`.
        `params` and `seed` are passed to `set_param` and `set_seed`.
        """
        self._library = get_library()
        if snapshot is None:
            self._handle = self._library.create_handle("agent_new", _get_handle(policy))
        else:
            state = memoryview(snapshot).tobytes()
            self._handle = Handle()
            arguments = _get_handle(policy), state, len(state), *encode_names(discard), byref(self._handle)
            self.restore_changes = read_state_changes(
                json.loads(self._library.fetch_bytes("restore_discarding", *arguments))
            )
        self._handle_argument = Handle.from_param(self._handle.value)  # converted once, for all ticks
        self._close = weakref.finalize(self, self._library.release_handle, "agent_free", self._handle)
        self._set_policy(policy)
        self._is_drawing = record is not None
        try:
            for name, value in (params or {}).items():
                self.set_param(name, value)
            if seed is not None:
                self.set_seed(seed)
            if record is not None:
                self._library.call("record", self._handle, encode_path(record), overwrite)
            if memory is not None:
                self._library.call("remember", self._handle, encode_path(memory))
        except BaseException:
            self.close()
            raise

    def _set_policy(self, policy: Policy) -> None:
        self._policy, self._pack = policy, policy._get_packer((), ())
        self._shape: tuple[list[str], list[type]] = [], []

    @property
    def policy(self) -> Policy:
        """The policy that the agent now runs."""
        return self._policy

    def tick(self, facts: Any = None, /, **keywords: Any) -> Decision:
        """Decides on one tick's facts: a mapping, a dataclass or a named tuple, and any keywords.

        A fact that is left out has no reading, and None makes it unknown at once. A bad value raises nothing: it
        makes its fact unknown, and the decision has a refusal that says so.
        """
        if keywords or type(facts) is not dict:
            facts = _merge_facts(facts, keywords)
        values = facts.values()
        shape = [*facts], [*map(type, values)]
        try:
            if shape != self._shape:  # a host usually passes the same names and types on every tick
                self._shape, self._pack = shape, self._policy._get_packer(*map(tuple, shape))
            packet = self._pack(*values)
        except PACKING_ERRORS:
            packet = self._feed_json(facts, stack_level=3)
        answer = self._library.tick(self._handle_argument, packet)
        if answer is None:
            raise self._get_tick_error()
        return read_decision(answer)

    def bind(self, *names: str) -> Callable[..., Decision]:
        """Returns a function that ticks on the values of these facts, in this order.

        It is faster than `tick` on plain facts that are known. It differs only in taking True and False for 1 and 0,
        and the reverse, as Python does.
        """
        types = tuple(map(self._policy._get_python_type, names))
        if len(set(names)) < len(names):
            raise ValueError(f"a fact is named twice in {', '.join(names)}")
        get_packer, native, argument = self._policy._get_packer, self._library, self._handle_argument
        pack = get_packer(names, types)

        @lru_cache(maxsize=MAX_CACHED_LAYOUTS)
        def get_typed_packer(*given: type) -> Pack:
            return get_packer(names, tuple(map(_choose_pack_type, types, given)))

        def pack_by_actual_types(values: tuple[Any, ...]) -> bytes:
            if len(values) != len(names):
                raise TypeError(f"expected {len(names)} values, and got {len(values)}") from None
            try:
                return get_typed_packer(*map(type, values))(*values)
            except PACKING_ERRORS:
                return self._feed_json(dict(zip(names, map(_coerce_value, types, values), strict=True)), stack_level=4)

        def tick(*values: Any) -> Decision:
            try:
                packet = pack(*values)
            except PACKING_ERRORS:
                packet = pack_by_actual_types(values)
            answer = native.tick(argument, packet)
            if answer is None:
                raise self._get_tick_error()
            decision = Decision()  # read_decision, inlined to save a call
            decision._answer = answer
            return decision

        return tick

    def _feed_json(self, facts: dict[str, Any], stack_level: int) -> bytes:
        """Passes facts as JSON, and returns an empty packet for the tick."""
        text = to_json(facts)
        for warning in self._library.fetch_bytes("feed_json", self._handle, text, len(text)).splitlines():
            warnings.warn(warning.decode(), BridleWarning, stacklevel=stack_level)
        return NO_READINGS

    def _get_tick_error(self) -> Exception:
        error = self._library.get_last_error()
        if not self._close.alive:
            return BridleError("the agent is closed")
        if isinstance(error, OSError):
            decision = parse_decision_json(self._library.fetch_bytes("decision_json", self._handle))
            return RecordingError(f"the tick was not recorded: {error}", decision)
        return error

    def order(self, text: str, *, issuer: str = "") -> None:
        """Gives an order, which acts on the next tick and stands until `issuer` cancels it. Raises RefusedError."""
        self._library.call("order_from", self._handle, encode_text(issuer), encode_text(text))

    def cancel(self, phrase: str = "all", *, issuer: str = "") -> None:
        """Cancels one of the standing orders of `issuer`, or all of them. Raises RefusedError if it does not stand."""
        self.order("cancel " + phrase, issuer=issuer)

    def override(self, phrase: str = "all", *, supervisor: str, owner: str) -> None:
        """Cancels the orders of `owner`, as a recorded act of `supervisor`. Raises RefusedError."""
        self._library.call(
            "override", self._handle, encode_text(supervisor), encode_text(owner), encode_text("cancel " + phrase)
        )

    @property
    def standing(self) -> tuple[StandingOrder, ...]:
        """The orders in force, with those that will act on the next tick."""
        return tuple(map(_read_standing_order, json.loads(self._library.fetch_bytes("standing_json", self._handle))))

    def outcome(self, name: str, *, activation: int | None = None) -> None:
        """Reports what the policy learns from, or "done", "failed", "done GOAL" or "failed GOAL".

        With `activation`, a late "done" or "failed" is refused, and cannot end a later command.
        """
        if name not in self._policy.outcomes:
            warnings.warn(f"the policy has no outcome {name!r}, so it is ignored", BridleWarning, stacklevel=2)
        elif activation is None:
            self._library.call("outcome", self._handle, encode_text(name))
        else:
            self._library.call("outcome_of", self._handle, check_activation(activation), encode_text(name))

    def mark_unreadable(self, *names: str) -> None:
        """Makes the facts in `names`, or all facts, unknown, because a message could not be parsed."""
        for fact in [*map(self._policy._get_fact, names or self._policy.facts)]:
            self._library.call("mark_unreadable", self._handle, self._policy._fact_handles[fact.name])

    def abstain(self, why: str) -> None:
        """Makes the next tick take the fallback, for a host that could not read its sensors at all."""
        self._library.call("abstain", self._handle, encode_text(why))

    def set_param(self, name: str, value: object) -> None:
        """Sets a param from the next tick on, to a number, a bool, an enum's member, a timedelta, or text like "6 s".

        Raises BridleError if the param cannot hold `value` exactly.
        """
        self._library.call("set_param", self._handle, encode_text(name), encode_text(_format_param(value)))

    def set_seed(self, seed: int, name: str = "") -> None:
        """Seeds the draws of `random` goals. The agents of a crowd share a seed, and differ by `name`."""
        if not 0 <= seed < 2**64:
            raise ValueError(f"a seed is from 0 to 2**64 - 1, not {seed}")
        self._library.call("set_seed", self._handle, seed, encode_text(name))

    def set_time(self, time: datetime | float) -> None:
        """Gives the next tick a wall-clock time: a datetime, or seconds as from time.time()."""
        microseconds = round((time.timestamp() if isinstance(time, datetime) else time) * 1e6)
        if not 0 <= microseconds * 1000 < 2**63:
            raise ValueError(f"the time {time} is outside the years 1970 to 2262")
        self._library.call("set_time", self._handle, microseconds * 1000)

    @property
    def is_drawing(self) -> bool:
        """Whether `draw` keeps its shapes, which is while the agent is recorded."""
        return self._is_drawing

    def draw(self, *shapes: Shape) -> None:
        """Adds debug shapes to the next tick. An invalid one is omitted, with a BridleWarning."""
        if self._is_drawing:
            self._feed_json({"$draw": shapes}, stack_level=3)

    def set_background(self, *shapes: Shape, y_down: bool = False) -> None:
        """Sets the static shapes of all later ticks, on the same terms. With `y_down`, y increases downwards."""
        self._feed_json({"$background": {"shapes": shapes, "y_down": y_down}}, stack_level=3)

    def explain(self) -> dict[str, Any]:
        """The last decision stage by stage, as `bridle why --json` prints it."""
        explanation: dict[str, Any] = json.loads(self._library.fetch_bytes("explain_json", self._handle))
        return explanation

    def snapshot(self) -> bytes:
        """The whole state between two ticks, which Agent(policy, snapshot=...) resumes."""
        return self._library.fetch_bytes("snapshot", self._handle, sized=True)

    def swap(self, policy: Policy, *, discard: Iterable[str] = ()) -> StateChanges:
        """Saves the memory, changes the policy, and returns the history that did not carry over.

        Raises RefusedError if a standing order would be lost or loosened, or if history that a vital goal or an
        invariant reads would be lost and is not named in `discard`.
        """
        changes = self._library.fetch_bytes(
            "swap_discarding", self._handle, _get_handle(policy), *encode_names(discard)
        )
        self._set_policy(policy)
        return read_state_changes(json.loads(changes))

    def restart(self, last_activation: int = 0) -> None:
        """Tells a restored agent that its host was not running for some time.

        It clears held and fresh facts, halts every activation, and counts the gap as one tick of unknown facts.
        New activations are numbered from above `last_activation`.
        """
        self._library.call("restart", self._handle, check_activation(last_activation))

    def save_memory(self) -> None:
        """Adds what has been learned so far to the memory file."""
        self._library.call("save_memory", self._handle)

    def close(self) -> None:
        """Ends the recording and saves the memory. That also happens when the agent is collected, or Python exits."""
        self._close()

    def __enter__(self) -> "Agent":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Agent {self._policy.name}{'' if self._close.alive else ', closed'}>"


def _get_handle(policy: object) -> Handle:
    if not isinstance(policy, Policy):
        raise TypeError(f"expected a Policy, not {type(policy).__name__}: load one with bridle.Policy.load(path)")
    return policy._handle


def _choose_pack_type(declared: type, given: type) -> type:
    return declared if bool in (declared, given) and given is not NoneType else given


def _coerce_value(cls: type, value: Any) -> Any:
    if type(value) is not cls and cls in (bool, int, float) and isinstance(value, Real) and value in (0, 1):
        return cls(value == 1)
    return value


def _merge_facts(facts: object, keywords: dict[str, Any]) -> dict[str, Any]:
    if facts is None:
        return keywords
    fields = get_fields(facts)
    if fields is None:
        raise TypeError(f"facts are a mapping, a dataclass or a named tuple, not {type(facts).__name__}")
    return fields | keywords
