"""The global planner: the shortest coarse path round the boxes' corners, for a body as wide as the walker.

It is A* on the visibility graph, which is built lazily: a box's corners join in once it blocks an edge.
"""

import heapq
from typing import Literal

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array
from ipgym.navigation.geometry import length, unit
from ipgym.navigation.ground import Ground, find_blocker

Failure = Literal["unreachable", "no_route_found"]
"""Why there is no route: there is no way, or there may be one but the search ran out of its budget."""
_BUDGETS = (20_000, 200_000, 2_000_000)  # edges
_DIAGONALS = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)


def find_route(ground: Ground, begin: complex, goal: complex, radius: float) -> Array | Failure:
    """The waypoints from `begin` to within `radius` of `goal`, as complex numbers, or why there are none.

    It searches from each end in turn, since the search from within a closed room ends soon.
    """
    begin, goal = _nearest_free(ground, begin, 1.0), _nearest_free(ground, goal, radius)
    if np.isnan(begin) or np.isnan(goal):
        return "unreachable"
    for budget in _BUDGETS:
        for ends, order in (((begin, goal), -1), ((goal, begin), 1)):
            points, finished = _search(ground, *ends, budget)
            if finished:
                return points[::order][1:].copy() if len(points) else "unreachable"
    return "no_route_found"


@kernel
def _nearest_free(ground: Ground, point: complex, reach: float) -> complex:
    """A point within `reach` that is outside every inflated box, with no wall between; or NaN."""
    for ring in range(25):
        for spoke in range(16 if ring else 1):
            near = point + unit(spoke * np.pi / 8) * (reach * ring / 25)
            if find_blocker(ground, 1.0, near, near) < 0:
                between = find_blocker(ground, 0.0, near, point)
                if between < 0 or not ground.boxes[between].is_wall:
                    return near
    return complex(np.nan, np.nan)


@kernel
def _is_tangent(diagonal: complex, edge: complex) -> bool:
    """Whether an edge only grazes the corner that has this outward diagonal, as a shortest path does."""
    return diagonal.real * diagonal.imag * edge.real * edge.imag <= 1e-9


@kernel
def _search(ground: Ground, begin: complex, goal: complex, budget: int) -> tuple[Array, bool]:
    """Run A*.

    Returns the path from the goal back, empty if there is none, and whether the budget sufficed.
    """
    points, diagonals, distances, parents = [begin, goal], [0j, 0j], [0.0, np.inf], [-1, -1]
    is_in_graph = np.zeros(len(ground.boxes), np.bool_)
    edges = [(0.0, 0, 1)]
    while edges and budget > 0 and parents[1] < 0:
        _, tail, head = heapq.heappop(edges)
        if distances[head] < np.inf:
            continue
        known, index = len(points), find_blocker(ground, 1.0, points[tail], points[head])
        if index < 0:
            distances[head], parents[head] = distances[tail] + length(points[head] - points[tail]), tail
            tails, heads = range(head, head + 1), range(known)
        elif not is_in_graph[index]:
            is_in_graph[index], box = True, ground.boxes[index]
            for out in _DIAGONALS:
                x, y = box.xmax if out.real > 0 else box.xmin, box.ymax if out.imag > 0 else box.ymin
                points.append(complex(x, y) + box.berth * out)
                diagonals.append(out)
                distances.append(np.inf)
                parents.append(-1)
            tails, heads = range(known), range(known, known + 4)
        else:
            continue
        for tail in tails:
            for head in heads:
                edge = points[head] - points[tail]
                is_new = distances[tail] < np.inf and distances[head] == np.inf
                if is_new and _is_tangent(diagonals[tail], edge) and _is_tangent(diagonals[head], edge):
                    estimate = distances[tail] + length(edge) + length(goal - points[head])
                    heapq.heappush(edges, (estimate, tail, head))
                    budget -= 1
    if parents[1] < 0:
        return np.empty(0, np.complex128), len(edges) == 0
    return _trace(ground, points, diagonals, parents), True


@kernel
def _trace(ground: Ground, points: list[complex], diagonals: list[complex], parents: list[int]) -> Array:
    """The path from the goal, which is node 1, back to the start, which is node 0."""
    path, node = [points[1]], parents[1]
    while node > 0:
        path.append(_widen(ground, path[-1], points[node], points[parents[node]], diagonals[node]))
        node = parents[node]
    path.append(points[0])
    return np.array(path)


@kernel
def _widen(ground: Ground, before: complex, corner: complex, after: complex, diagonal: complex) -> complex:
    """Move a corner of the path outwards to leave room for sway, but no further than the middle of a gap."""
    for attempt in range(14):
        shift = diagonal * (0.25 * 0.8**attempt)
        moved = corner + shift
        if find_blocker(ground, 1.0, corner, moved + shift) >= 0:
            continue
        if find_blocker(ground, 0.8, before, moved) < 0 and find_blocker(ground, 0.8, moved, after) < 0:
            return moved
    return corner
