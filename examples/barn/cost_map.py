"""A grid of path costs to the goal, around the obstacles observed so far. Unobserved cells count as free."""

import math

import numpy as np
from scipy import ndimage, sparse, spatial  # type: ignore[import-not-found, import-untyped, unused-ignore]

from physics import LENGTH, WIDTH, Array

CELL_SIZE = 0.06
BORDER = 4.5  # metres of map around the start and the goal
LOOKAHEAD = np.linspace(0.05, 0.5, 10)  # sample distances along a candidate direction, in metres
DISCOUNT = 0.6  # of that initial segment; without it, postponing a narrow gap would always cost less
NEIGHBOUR_OFFSETS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1))
REPLAN_SCANS = 10  # between two searches of the map

# WEIGHTS is the cost per metre at each of CLEARANCES, the distance to the nearest obstacle. It is high where the
# body cannot turn, and prohibitive where it does not fit.
TURNING_RADIUS = math.hypot(LENGTH, WIDTH) / 2
CLEARANCES = (WIDTH / 2, WIDTH / 2 + 0.04, TURNING_RADIUS, TURNING_RADIUS + 0.1, TURNING_RADIUS + 0.4)
WEIGHTS = (1000, 30, 6, 2, 1)


class CostMap:
    def __init__(self, start: Array, goal: Array) -> None:
        self._origin = np.minimum(start, goal) - BORDER
        shape = np.ceil((np.abs(goal - start) + 2 * BORDER) / CELL_SIZE).astype(int)
        self._cells = np.indices(tuple(shape)).reshape(2, -1).T
        self._goal = np.ravel_multi_index(tuple(np.round((goal - self._origin) / CELL_SIZE).astype(int)), tuple(shape))
        self._clearance = np.full(shape, CLEARANCES[-1])
        self._weight = self._cost_to_goal = np.zeros(shape)
        self._pending_points: list[Array] = []
        self._graph = self._build_graph()

    def _build_graph(self) -> sparse.coo_array:
        """Returns the graph that links each cell to 16 neighbours, which reduces directional bias."""
        shape = self._clearance.shape
        sources, targets, lengths = [], [], []
        for step in NEIGHBOUR_OFFSETS:
            to = self._cells + step
            inside = np.flatnonzero(((to >= 0) & (to < shape)).all(axis=1))
            sources.append(inside)
            targets.append(np.ravel_multi_index(tuple(to[inside].T), shape))
            lengths.append(np.full(len(inside), CELL_SIZE * math.hypot(*step)))
        ends = np.concatenate(sources), np.concatenate(targets)
        return sparse.coo_array((np.concatenate(lengths), ends), shape=(len(self._cells),) * 2).tocsr().tocoo()

    def add_scan(self, hit_points: Array) -> None:
        """Adds one scan's new hit_points, and recomputes the costs every REPLAN_SCANS scans."""
        self._pending_points.append(hit_points)
        if len(self._pending_points) >= REPLAN_SCANS or not self._weight.any():
            self._update_costs(np.concatenate(self._pending_points))
            self._pending_points.clear()

    def _update_costs(self, hit_points: Array) -> None:
        centres = self._origin + CELL_SIZE * self._cells
        nearest, _ = spatial.KDTree(hit_points).query(centres, distance_upper_bound=CLEARANCES[-1])
        self._clearance = np.minimum(self._clearance, nearest.reshape(self._clearance.shape))
        self._weight = np.interp(self._clearance, CLEARANCES, WEIGHTS)
        weight, graph = self._weight.ravel(), self._graph.copy()
        graph.data *= (weight[graph.row] + weight[graph.col]) / 2
        cost_to_goal = sparse.csgraph.dijkstra(graph.tocsr(), directed=False, indices=self._goal)
        self._cost_to_goal = cost_to_goal.reshape(self._clearance.shape)

    def _sample_field(self, field: Array, points: Array) -> Array:
        cells = np.moveaxis((points - self._origin) / CELL_SIZE, -1, 0)
        return np.asarray(ndimage.map_coordinates(field, cells, order=1, mode="nearest"))

    def compute_detours(self, position: Array, directions: Array) -> Array:
        """Returns the path cost from position via each of directions, minus the lowest of those costs."""
        paths = position + directions[:, None, :] * LOOKAHEAD[None, :, None]
        weights = np.interp(self._sample_field(self._clearance, paths), CLEARANCES, WEIGHTS)
        # A path may leave the straight segment at any sample from the third on.
        path_costs = DISCOUNT * LOOKAHEAD[0] * weights.cumsum(axis=1) + self._sample_field(self._cost_to_goal, paths)
        lengths: Array = path_costs[:, 2:].min(axis=1)
        return lengths - float(lengths.min())
