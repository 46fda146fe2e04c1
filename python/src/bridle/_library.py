"""libbridle, as bridle.h declares it."""

import ctypes
import json
import operator
import os
from collections.abc import Callable, Iterable
from ctypes import POINTER, byref, c_bool, c_char_p, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from ._decision import read_refusal
from ._errors import BridleError, PolicyError, Problem, RefusedError, read_state_changes

_VERSION = (1, 1)

StrPath = str | os.PathLike[str]


# A bridle_policy or a bridle_agent. Such a struct is passed just as its one integer is, which ctypes does faster.
Handle = c_uint64


class Source(ctypes.Structure):
    """A bridle_source."""

    _fields_ = (("name", c_char_p), ("text", c_char_p), ("size", c_size_t))


_OUT = POINTER(c_void_p)
_PARAMETERS: dict[str, list[Any]] = {
    "policy_open": [c_char_p, POINTER(Handle)],
    "policy_load_sources": [POINTER(Source), c_size_t, POINTER(Handle)],
    "policy_free": [Handle],
    "policy_json": [Handle, _OUT],
    "agent_new": [Handle, POINTER(Handle)],
    "agent_free": [Handle],
    "set_param": [Handle, c_char_p, c_char_p],
    "set_seed": [Handle, c_uint64, c_char_p],
    "record": [Handle, c_char_p, c_bool],
    "remember": [Handle, c_char_p],
    "save_memory": [Handle],
    "snapshot": [Handle, _OUT, POINTER(c_size_t)],
    "restore_discarding": [Handle, c_char_p, c_size_t, POINTER(c_char_p), c_size_t, POINTER(Handle), _OUT],
    "swap_discarding": [Handle, Handle, POINTER(c_char_p), c_size_t, _OUT],
    "restart": [Handle, c_int64],
    "order_from": [Handle, c_char_p, c_char_p],
    "override": [Handle, c_char_p, c_char_p, c_char_p],
    "standing_json": [Handle, _OUT],
    "outcome": [Handle, c_char_p],
    "outcome_of": [Handle, c_int64, c_char_p],
    "mark_unreadable": [Handle, c_uint32],
    "set_time": [Handle, c_int64],
    "abstain": [Handle, c_char_p],
    "feed_json": [Handle, c_char_p, c_size_t, _OUT],
    "decision_json": [Handle, _OUT],
    "explain_json": [Handle, _OUT],
}


class Library:
    """The loaded library. Its methods raise an exception if a call fails."""

    def __init__(self, path: str) -> None:
        self._dll = ctypes.CDLL(path)
        self._dll.bridle_compatible.restype = c_bool
        if not self._dll.bridle_compatible(*_VERSION):
            raise BridleError(f"{path} is incompatible with this package's version of Bridle")
        for name, parameters in _PARAMETERS.items():
            getattr(self._dll, "bridle_" + name).argtypes = parameters
        self._dll.bridle_error_json.restype = c_char_p
        self._dll.bridle_free.restype = None
        # A tick is too short to be worth releasing the GIL for, and holding it keeps the answer until it is copied.
        tick = ctypes.PyDLL(path).bridle_tick_packet
        tick.restype = c_char_p
        self.tick: Callable[[object, bytes], bytes | None] = tick
        self._is_forked = False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disable)

    def _disable(self) -> None:
        self._is_forked, self.tick = True, _raise_fork_error

    def call(self, name: str, *args: object) -> None:
        if self._is_forked:
            _raise_fork_error()
        if getattr(self._dll, "bridle_" + name)(*args):
            raise self.get_last_error()

    def create_handle(self, name: str, *args: object) -> Handle:
        handle = Handle()
        self.call(name, *args, byref(handle))
        return handle

    def release_handle(self, name: str, handle: Handle) -> None:
        if not self._is_forked:  # after a fork, the handle belongs to the parent
            self.call(name, handle)

    def fetch_bytes(self, name: str, *args: object, sized: bool = False) -> bytes:
        """Calls a function that allocates a string, or a sized buffer. Returns a copy and frees it."""
        memory, size = c_void_p(), c_size_t()
        self.call(name, *args, byref(memory), *([byref(size)] if sized else []))
        try:
            return ctypes.string_at(memory, size.value if sized else -1) if memory else b""
        finally:
            self._dll.bridle_free(memory)

    def get_last_error(self) -> Exception:
        """Returns this thread's last error as an exception."""
        failure = json.loads(self._dll.bridle_error_json())
        message = failure["message"]
        if "problems" in failure:
            return PolicyError(message, tuple(Problem(**problem) for problem in failure["problems"]))
        if "refusal" in failure:
            changes = read_state_changes(failure.get("changes", {}))
            return RefusedError(message, read_refusal(failure["refusal"]), changes)
        if "errno" in failure:
            return OSError(failure["errno"], os.strerror(failure["errno"]), failure.get("path"))
        return BridleError(message)


def _raise_fork_error(*_: object) -> NoReturn:
    raise BridleError(
        "Bridle was loaded before this process was forked, and its threads are gone: "
        'start processes with multiprocessing.get_context("spawn")'
    )


@cache
def get_library() -> Library:
    """Loads the library on first use, so that a process may still fork after it has imported this package."""
    path = Path(os.environ.get("BRIDLE_LIBRARY") or Path(__file__).with_name("libbridle.so"))
    if not path.is_file():
        raise BridleError(f"there is no {path}: install the wheel, or set BRIDLE_LIBRARY to the library's path")
    return Library(str(path.resolve()))


def encode_text(text: object) -> bytes:
    """Encodes text for C. It replaces NUL, since a truncated order could match another phrase."""
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    return text.replace("\0", "\ufffd").encode(errors="replace")


def encode_path(path: StrPath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def encode_names(names: Iterable[str]) -> tuple[object, int]:
    """Returns a C array of names, and its length. A single str counts as one name."""
    encoded = [*map(encode_text, [names] if isinstance(names, str) else names)]
    return (c_char_p * len(encoded))(*encoded), len(encoded)


def check_activation(number: int) -> int:
    """Rejects a number that ctypes would silently wrap to another activation."""
    if not 0 <= operator.index(number) < 2**63:
        raise ValueError(f"an activation number is from 0 to 2**63 - 1, not {number}")
    return operator.index(number)
