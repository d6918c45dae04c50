import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from scipy.spatial import ConvexHull

from ipgym.balance.polygon import convex_hull, margin, simplify

# A coarse grid makes points coincide and line up, as the corners of feet do.
point = st.tuples(st.integers(-4, 4), st.integers(-4, 4)).map(lambda p: (p[0] / 10, p[1] / 10))
clouds = st.lists(point, min_size=3, max_size=8).map(np.array)


def hull_of(points):
    hull = np.zeros((8, 2))
    return hull, convex_hull(np.array(points, float), len(points), hull)


@given(clouds)
def test_the_hull_is_that_of_scipy_anticlockwise_and_padded(points):
    assume(np.linalg.matrix_rank(points - points[0], tol=1e-9) == 2)
    hull, size = hull_of(points)
    expected = points[ConvexHull(points).vertices]
    first = np.flatnonzero((expected == hull[0]).all(axis=1))[0]
    np.testing.assert_array_equal(hull[:size], np.roll(expected, -first, axis=0))
    assert (hull[size:] == hull[size - 1]).all()


@given(clouds, point)
def test_the_margin_is_the_signed_distance_to_the_outline(points, query):
    assume(np.linalg.matrix_rank(points - points[0], tol=1e-9) == 2)
    reference = ConvexHull(points)
    outline = np.concatenate([np.linspace(*points[edge], 2001) for edge in reference.simplices])
    is_inside = (reference.equations @ (*query, 1) <= 0).all()
    distance = np.linalg.norm(outline - query, axis=1).min()
    assert margin(query, *hull_of(points)) == pytest.approx(distance if is_inside else -distance, abs=3e-4)


@pytest.mark.parametrize(
    ("points", "size", "expected"), [([(0, 0), (0, 0)], 1, -5), ([(0, 0), (6, 0), (2, 0)], 2, -4)]
)
def test_a_point_and_a_segment_have_no_inside(points, size, expected):
    assert hull_of(points)[1] == size
    assert margin((3.0, 4.0), *hull_of(points)) == pytest.approx(expected)


def test_a_hull_with_too_many_vertices_loses_those_that_matter_least():
    hull = np.array([(0, 0), (1, -0.01), (2, 0), (2, 2), (1, 2.02), (0, 2)], float)
    polygon = np.zeros((4, 2))
    assert simplify(hull, 6, polygon) == 4
    np.testing.assert_array_equal(polygon, [(0, 0), (2, 0), (2, 2), (0, 2)])
