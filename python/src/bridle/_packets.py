"""The fast path for a tick's facts: encoding them as the packet of bridle_tick_packet."""

import ctypes
import struct
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache, lru_cache, partial
from itertools import chain
from numbers import Integral, Real
from operator import attrgetter, itemgetter
from typing import Any

from ._readings import get_fields, get_member_name

_NONE, _NULL, _BOOL, _INT, _FLOAT, _ENUM, _LIST, _OBJECT = range(8)  # bridle_kind
_CODES = ("Q", "?7x", "q", "q", "d", "Q", "8x", "8x")  # by kind; the last two take no value
_RESERVED = frozenset({"orders", "outcome", "$draw", "$background"})
_MAX_UNDECLARED_NAMES = 1000

PACKING_ERRORS = (AttributeError, LookupError, OverflowError, TypeError, struct.error)
"""The errors for facts that a packet cannot encode. Those are passed as JSON, which also produces the warnings."""

NO_READINGS = bytes(8)
MAX_CACHED_LAYOUTS = 256  # in each cache

Pack = Callable[..., bytes]
_Conversions = list[tuple[int, Callable[[Any], Any]]]  # the index of a value, and its conversion


@cache
def _get_kind(cls: type) -> int:
    for base, kind in ((type(None), _NULL), (bool, _BOOL), (Enum | str, _ENUM), (Integral, _INT), (Real, _FLOAT)):
        if issubclass(cls, base):
            return kind
    raise TypeError


class _Members(dict[str, int]):
    """The addresses of an enum's members, as C strings."""

    def __init__(self, names: Iterable[str]) -> None:
        self._texts = {name: ctypes.create_string_buffer(name.encode()) for name in names}
        super().__init__({name: ctypes.addressof(text) for name, text in self._texts.items()})

    def __missing__(self, member: object) -> int:
        if isinstance(member, Enum):
            return self[get_member_name(member)]
        raise KeyError


class _Run:
    """Lays out one run of a packet."""

    def __init__(self) -> None:
        self._headers: list[int] = []
        self._codes = ""
        self._value_count = 0
        self._conversions: _Conversions = []
        self._lists: _Conversions = []

    def add_marker(self, slot: "_Slot", kind: int) -> None:
        self._headers += slot.handle, kind
        self._codes += _CODES[kind]

    def add_value(self, slot: "_Slot | None", cls: type) -> None:
        if slot is None or ((slot.fields or slot.is_plain_list) and cls in (list, tuple)):
            # The value has no reading in this run, so any integer serves as a placeholder.
            handle, kind = 0, _NONE
            self._conversions.append((self._value_count, id))
            if slot:
                self._lists.append((self._value_count, slot.pack_list))
        else:
            handle, kind = slot.handle, _get_kind(cls)
            if kind == _ENUM:
                self._conversions.append((self._value_count, slot.members.__getitem__))
        self._headers += handle, kind
        self._codes += _CODES[kind]
        self._value_count += 1

    def build_packer(self, is_last: bool) -> Pack:
        headers = struct.pack(f"=Q{len(self._headers)}I", len(self._headers) // 2, *self._headers)
        pack = partial(struct.Struct(f"={len(headers)}s{self._codes}{8 * is_last}x").pack, headers)
        return partial(_convert_and_pack, pack, self._conversions, self._lists) if self._conversions else pack


def _convert_and_pack(pack: Pack, conversions: _Conversions, lists: _Conversions, *values: Any) -> bytes:
    runs, words = b"", [*values]
    for position, pack_list in lists:
        runs += pack_list(values[position])
    for position, convert in conversions:
        words[position] = convert(values[position])
    return runs + pack(*words)


class _Slot:
    """A fact, or a field of a list's objects, as bridle_policy_json describes it."""

    def __init__(self, description: dict[str, Any]) -> None:
        self.handle: int = description["handle"]
        self.is_plain_list = "element" in description
        self.members = _Members(description.get("element", description).get("members", ()))
        self.fields = {field["name"]: _Slot(field) for field in description.get("fields", ())}
        self._getters: dict[type, Callable[[Any], Any]] = {}
        self._get_packer = lru_cache(maxsize=MAX_CACHED_LAYOUTS)(self._build_layout)

    def pack_list(self, objects: Any) -> bytes:
        if type(objects) not in (list, tuple) or len({*map(type, objects)}) > 1:
            raise TypeError
        if objects and not self.is_plain_list:
            field_values = map(self._getters.get(type(objects[0])) or self._register_class(objects[0]), objects)
            objects = [*(chain.from_iterable(field_values) if len(self.fields) > 1 else field_values)]
        return self._get_packer(*map(type, objects))(*objects)

    def _register_class(self, sample: object) -> Any:
        """Registers a getter for the class of sample. Raises LookupError, so that JSON produces the warnings."""
        if type(sample) is dict:
            self._getters[dict] = itemgetter(*self.fields)
        elif not isinstance(sample, Mapping) and self.fields.keys() <= (get_fields(sample) or {}).keys():
            self._getters[type(sample)] = attrgetter(*self.fields)
        raise LookupError

    def _build_layout(self, *types: type) -> Pack:
        run, fields = _Run(), [*self.fields.values()]
        run.add_marker(self, _LIST)
        for position, cls in enumerate(types):
            if self.is_plain_list:
                if cls in (list, tuple):
                    raise TypeError
                run.add_value(self, cls)
                continue
            if position % len(fields) == 0:
                run.add_marker(self, _OBJECT)
            run.add_value(fields[position % len(fields)], cls)
        return run.build_packer(is_last=False)


class Packers:
    """Builds and caches a packing function for each combination of fact names and value types."""

    def __init__(self, facts: Iterable[dict[str, Any]]) -> None:
        self._slots = {fact["name"]: _Slot(fact) for fact in facts}
        self._seen_names = set(self._slots)
        self.get_packer = lru_cache(maxsize=MAX_CACHED_LAYOUTS)(self._build_layout)

    def _build_layout(self, names: tuple[str, ...], types: tuple[type, ...]) -> Pack:
        if not self._seen_names.issuperset(names):
            # An undeclared name is passed as JSON once, to produce its warning.
            if len(self._seen_names) < len(self._slots) + _MAX_UNDECLARED_NAMES:
                self._seen_names |= {*names} - _RESERVED
            raise LookupError
        run = _Run()
        for name, cls in zip(names, types, strict=True):
            run.add_value(self._slots.get(name), cls)
        return run.build_packer(is_last=True)
