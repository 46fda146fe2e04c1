"""The facts of jackal.bridle, computed from the accumulated lidar hit points. This module makes no decisions."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from cost_map import CostMap
from physics import BEAM_ANGLES, LENGTH, WIDTH, Array, Pose

BEARINGS = np.arange(-175, 185, 5)
FORWARD_INDEX = int(np.flatnonzero(BEARINGS == 0)[0])
BACKWARD_INDEX = len(BEARINGS) - 1
MAX_RANGE = 2.0  # the largest distance that the facts report, in metres
MARGIN = 0.025  # safety distance around the body, in metres
HISTORY_SCANS = 100  # five seconds of positions
MERGE_DISTANCE = 0.015  # hit points in the same square of this size are merged


class SensorModel:
    """One robot's accumulated observations during an episode."""

    def __init__(self, start: Array, goal: Array) -> None:
        self._hit_points: Array = np.empty((0, 2))
        self._occupied_squares: set[tuple[int, ...]] = set()
        self._recent_positions: deque[Array] = deque(maxlen=HISTORY_SCANS)
        self._cost_map = CostMap(start, goal)

    def compute_facts(self, pose: Pose, speed: float, ranges: Array) -> dict[str, object]:
        self._add_scan(pose, ranges)
        offsets = self._hit_points - pose.position
        near = offsets[np.hypot(*offsets.T) < MAX_RANGE + LENGTH]
        # Each row holds the hit points in the body's frame, for the body rotated to one bearing.
        headings = pose.heading + np.radians(BEARINGS)
        forward = np.column_stack((np.cos(headings), np.sin(headings)))
        longitudinal, lateral = forward @ near.T, np.abs(forward[:, ::-1] * (-1, 1) @ near.T)
        squared_gaps = np.maximum(np.abs(longitudinal) - LENGTH / 2, 0) ** 2 + np.maximum(lateral - WIDTH / 2, 0) ** 2
        gaps = np.sqrt(squared_gaps.min(axis=1, initial=MAX_RANGE**2))
        # Shrink the margin if an obstacle is already inside it, so that the body can still move.
        margin = min(MARGIN, 0.8 * gaps[FORWARD_INDEX])
        in_path = (lateral < WIDTH / 2 + margin) & (longitudinal > 0)
        free = np.maximum(np.where(in_path, longitudinal, np.inf).min(axis=1, initial=np.inf) - LENGTH / 2, 0)
        detours = self._cost_map.compute_detours(pose.position, forward)
        columns = BEARINGS, _find_reachable_bearings(gaps > margin), free, detours
        ways = [
            {"bearing": bearing, "can_face": can_face, "free": free_distance, "detour": detour}
            for bearing, can_face, free_distance, detour in zip(*(column.tolist() for column in columns), strict=True)
        ]
        return {
            "speed": speed,
            "moved": math.dist(self._recent_positions[0], pose.position),
            "gap": gaps[FORWARD_INDEX],
            "ahead": free[FORWARD_INDEX],
            "behind": free[BACKWARD_INDEX],
            "ways": ways,
        }

    def _add_scan(self, pose: Pose, ranges: Array) -> None:
        self._recent_positions.append(pose.position)
        has_hit = ranges < math.inf
        angles = pose.heading + BEAM_ANGLES[has_hit]
        hit_points = pose.position + ranges[has_hit, None] * np.column_stack((np.cos(angles), np.sin(angles)))
        squares = map(tuple, np.floor(hit_points / MERGE_DISTANCE).astype(int).tolist())
        new_squares = {square: row for row, square in enumerate(squares) if square not in self._occupied_squares}
        self._occupied_squares.update(new_squares)
        hit_points = hit_points[list(new_squares.values())]
        self._hit_points = np.concatenate((self._hit_points, hit_points))
        self._cost_map.add_scan(hit_points)


def _find_reachable_bearings(fits: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Returns, for each bearing, whether fits is true there and at every bearing between it and FORWARD_INDEX."""
    right = np.logical_and.accumulate(fits[:FORWARD_INDEX][::-1])[::-1]
    return np.concatenate((right, np.logical_and.accumulate(fits[FORWARD_INDEX:])))
