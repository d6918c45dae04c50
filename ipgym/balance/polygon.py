"""The support polygon, and the stability margin: how far inside it a point such as the ZMP lies."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array
from ipgym.core.vectors import Vector, assign, clamp

_COINCIDENT = 1e-9  # metres


@kernel(inline=True)
def convex_hull(points: Array, count: int, hull: Array) -> int:
    """Compute the convex hull of points in the plane by gift wrapping, which is quick for a few points.

    Args:
        points: A row for each point, which starts with its x and y in m.
        count: How many of the first rows to use.
        hull: Receives the vertices (x, y), anticlockwise. It needs `count` rows or more, and the spare ones
            repeat the last vertex.

    Returns:
        The number of vertices.
    """
    if count == 0:
        return 0
    first = 0
    for index in range(1, count):
        if (points[index, 0], points[index, 1]) < (points[first, 0], points[first, 1]):
            first = index

    size, current = 0, first
    while size < count:
        hull[size, 0], hull[size, 1] = points[current, 0], points[current, 1]
        size += 1
        current = _next_vertex(points, count, current)
        if _length(_edge(points, current, first)) <= _COINCIDENT:
            break
    for index in range(size, len(hull)):
        hull[index, 0], hull[index, 1] = hull[size - 1, 0], hull[size - 1, 1]
    return size


@kernel(inline=True)
def margin(point: Vector, polygon: Array, size: int) -> float:
    """The signed distance from a point to the edge of a convex polygon.

    Args:
        point: Its x and y, in m.
        polygon: The vertices (x, y), anticlockwise, in the same frame.
        size: The number of vertices.

    Returns:
        The distance in m, positive inside. A single vertex or a segment has no inside, so its margin is never
        positive.
    """
    nearest, inside = math.inf, size >= 3
    for start in range(size):
        edge = _edge(polygon, start, start + 1 if start + 1 < size else 0)
        x, y = point[0] - polygon[start, 0], point[1] - polygon[start, 1]
        along = clamp((x * edge[0] + y * edge[1]) / max(edge[0] ** 2 + edge[1] ** 2, 1e-30), 0.0, 1.0)
        nearest = min(nearest, _length((x - along * edge[0], y - along * edge[1])))
        inside = inside and edge[0] * y - edge[1] * x >= 0
    return nearest if inside else -nearest


@kernel(inline=True)
def planar_margin(x: float, polygon: Array, size: int) -> float:
    """The margin of a robot that cannot tip sideways: the distance along x to the polygon's nearer end.

    Args:
        x: The point's x, in m.
        polygon: The vertices (x, y), in the same frame.
        size: The number of vertices.

    Returns:
        The distance in m, positive between the ends.
    """
    back, front = math.inf, -math.inf
    for vertex in range(size):
        back, front = min(back, polygon[vertex, 0]), max(front, polygon[vertex, 0])
    return min(x - back, front - x)


@kernel(inline=True)
def simplify(hull: Array, size: int, polygon: Array) -> int:
    """Copy a convex hull into an array of a fixed size, dropping vertices until it fits.

    Args:
        hull: The vertices, anticlockwise. While there are too many, the one that adds the least area is
            removed from it in place.
        size: The number of vertices in `hull`.
        polygon: Receives the vertices that are kept. Its spare rows repeat the last.

    Returns:
        The number of vertices kept.
    """
    while size > len(polygon):
        smallest_vertex, smallest_area = 0, math.inf
        for vertex in range(size):
            before, after = _edge(hull, (vertex - 1) % size, vertex), _edge(hull, vertex, (vertex + 1) % size)
            area = before[0] * after[1] - before[1] * after[0]
            if area < smallest_area:
                smallest_vertex, smallest_area = vertex, area
        size -= 1
        for vertex in range(smallest_vertex, size):
            assign(hull[vertex], hull[vertex + 1])
    for vertex in range(len(polygon)):
        assign(polygon[vertex], hull[min(vertex, size - 1)])
    return size


@kernel(inline=True)
def _next_vertex(points: Array, count: int, current: int) -> int:
    """The index of the point that leaves all others on its left; the farthest one if several are in line."""
    best, edge, reach = current, (0.0, 0.0), 0.0
    for index in range(count):
        other = _edge(points, current, index)
        distance = _length(other)
        leftward = edge[0] * other[1] - edge[1] * other[0]
        tolerance = _COINCIDENT * max(reach, distance)
        if leftward < -tolerance or (leftward <= tolerance and distance > reach):
            best, edge, reach = index, other, distance
    return best


@kernel(inline=True)
def _edge(points: Array, start: int, end: int) -> Vector:
    return (points[end, 0] - points[start, 0], points[end, 1] - points[start, 1])


@kernel(inline=True)
def _length(edge: Vector) -> float:
    return math.sqrt(edge[0] ** 2 + edge[1] ** 2)
