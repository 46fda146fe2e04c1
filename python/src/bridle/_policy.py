"""Policies."""

import json
import os
import re
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from ._library import Handle, Source, StrPath, encode_path, encode_text, get_library
from ._packets import Packers

_FILE_NAME = re.compile(r"[^\n#{]*\.bridle")


@dataclass(frozen=True)
class Fact:
    """A declared fact, or a field of a list's objects. Its type is bool, int, decimal, id, list or an enum's name."""

    name: str
    type: str
    members: tuple[str, ...]
    fields: tuple["Fact", ...]


def _read_fact(item: dict[str, Any]) -> Fact:
    fields = tuple(map(_read_fact, item.get("fields", ())))
    return Fact(item["name"], item["type"], tuple(item.get("members", ())), fields)


def _encode_source(name: str, source: str | bytes) -> Source:
    text = source.encode(errors="replace") if isinstance(source, str) else source
    return Source(encode_text(name), text, len(text))


class Policy:
    """A checked and compiled policy. It never changes, so any number of agents and threads may share it."""

    name: str
    facts: Mapping[str, Fact]
    goals: tuple[str, ...]
    phrases: tuple[str, ...]
    """The orders that an operator can give."""
    outcomes: tuple[str, ...]
    params: tuple[str, ...]
    tick_period: float | None
    """The period after `tick`, in seconds."""

    def __init__(
        self, source: str | bytes, filename: str = "<policy>", *, parents: Mapping[str, str | bytes] | None = None
    ) -> None:
        """Loads a policy's text, or raises PolicyError with all of its diagnostics.

        `parents` holds the text of each policy that it extends, by path.
        """
        if isinstance(source, os.PathLike) or (isinstance(source, str) and _FILE_NAME.fullmatch(source)):
            raise TypeError(f"Policy takes a policy's text: for a file, call Policy.load({os.fspath(source)!r})")
        sources = [_encode_source(name, text) for name, text in [(filename, source), *(parents or {}).items()]]
        array = (Source * len(sources))(*sources)
        self._set_handle(get_library().create_handle("policy_load_sources", array, len(sources)))

    @classmethod
    def load(cls, path: StrPath) -> "Policy":
        """Loads a policy from a file, with those that it extends."""
        policy = cls.__new__(cls)
        policy._set_handle(get_library().create_handle("policy_open", encode_path(path)))
        return policy

    def _set_handle(self, handle: Handle) -> None:
        self._handle = handle
        weakref.finalize(self, get_library().release_handle, "policy_free", handle)
        description = json.loads(get_library().fetch_bytes("policy_json", handle))
        self.name = description["name"]
        self.facts = MappingProxyType({fact["name"]: _read_fact(fact) for fact in description["facts"]})
        self.goals, self.phrases, self.outcomes = (
            tuple(description[key] or ()) for key in ("goals", "phrases", "outcomes")
        )
        self.params = tuple(description["params"])
        self.tick_period = description["tick_period_ns"] / 1e9 or None
        self._fact_handles: dict[str, int] = {fact["name"]: fact["handle"] for fact in description["facts"]}
        self._get_packer = Packers(description["facts"]).get_packer

    def _get_fact(self, name: object) -> Fact:
        if not isinstance(name, str):
            raise TypeError(f"give each fact's name as an argument of its own, not in a {type(name).__name__}")
        if name not in self.facts:
            raise ValueError(f"{self.name} has no fact {name!r}; it has {', '.join(self.facts)}")
        return self.facts[name]

    def _get_python_type(self, name: object) -> type:
        fact = self._get_fact(name)
        return str if fact.members else {"bool": bool, "int": int, "id": int, "decimal": float, "list": list}[fact.type]

    def __repr__(self) -> str:
        return f"<Policy {self.name}>"
