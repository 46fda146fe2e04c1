"""Debug shapes in world coordinates, for `Agent.draw` and `Agent.set_background`.

Each function returns the dict that "$draw" takes in JSON. `color` is an SVG colour name, "#rrggbb" or "#rrggbbaa".
"""

from collections.abc import Iterable
from typing import Any

Shape = dict[str, Any]
Vertices = Iterable[Iterable[float]] | Iterable[float]
"""Pairs of x and y, or their numbers in one sequence."""


def point(x: float, y: float, *, color: str = "", label: str = "", layer: str = "") -> Shape:
    """Returns a marker at (x, y)."""
    return {"point": (x, y), "color": color, "label": label, "layer": layer}


def line(vertices: Vertices, *, color: str = "", label: str = "", layer: str = "") -> Shape:
    """Returns a polyline of at least two vertices."""
    return {"line": vertices, "color": color, "label": label, "layer": layer}


def circle(
    x: float, y: float, radius: float, *, color: str = "", label: str = "", layer: str = "", fill: bool = False
) -> Shape:
    """Returns a circle with its centre at (x, y)."""
    return {"circle": (x, y, radius), "color": color, "label": label, "layer": layer, "fill": fill}


def polygon(vertices: Vertices, *, color: str = "", label: str = "", layer: str = "", fill: bool = False) -> Shape:
    """Returns a closed outline of at least three vertices."""
    return {"polygon": vertices, "color": color, "label": label, "layer": layer, "fill": fill}


def label(x: float, y: float, text: str, *, color: str = "", layer: str = "") -> Shape:
    """Returns text that is anchored at (x, y)."""
    return {"at": (x, y), "color": color, "label": text, "layer": layer}
