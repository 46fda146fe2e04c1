"""The general path for a tick's facts: encoding them as JSON."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any


def get_member_name(member: Enum) -> str:
    return member.value if isinstance(member.value, str) else member.name


def get_fields(value: Any) -> dict[str, Any] | None:
    """Returns the fields of a mapping, a dataclass or a named tuple, and None for any other value."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    return None


_JSON_SCALAR_TYPES = frozenset({type(None), bool, int, float, str})
_MAX_DEPTH = 3  # the facts, a list, an object
_MAX_SHAPE_DEPTH = 5  # a background, its list, a shape, its vertices, a vertex
_SHAPE_KEYS = frozenset({"$draw", "$background"})


def _to_json_value(value: Any, depth: int) -> Any:
    if type(value) not in (dict, list):  # these need none of the checks, which are slow
        if isinstance(value, Enum):
            return get_member_name(value)
        if type(value) in _JSON_SCALAR_TYPES or isinstance(value, str):
            return value
        if isinstance(value, Real | Decimal):
            return int(value) if isinstance(value, Integral) else float(value)
        if hasattr(value, "tolist"):  # NumPy's arrays and booleans
            return _to_json_value(value.tolist(), depth)
    if depth < _MAX_DEPTH and (fields := value if type(value) is dict else get_fields(value)) is not None:
        return {str(k): v if type(v) in _JSON_SCALAR_TYPES else _to_json_value(v, depth + 1) for k, v in fields.items()}
    if depth < _MAX_DEPTH and isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_to_json_value(item, depth + 1) for item in value]
    return {}  # no fact accepts an object, so its refusal reports the wrong type


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_json(facts: dict[str, Any]) -> bytes:
    members = {
        str(key): _to_json_value(value, _MAX_DEPTH - _MAX_SHAPE_DEPTH if key in _SHAPE_KEYS else 1)
        for key, value in facts.items()
    }
    return _encode(members).encode()
