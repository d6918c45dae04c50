"""Shifting, turning or mirroring a scene does the same to each point that is derived from it."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from ipgym.balance.pendulum import capture_point, step_target
from ipgym.balance.polygon import convex_hull, margin
from ipgym.balance.pressure import cart_table_zmp, zero_moment_point

lengths = st.floats(-3, 3).map(lambda value: round(value, 2))
pairs = st.tuples(lengths, lengths).map(np.array)
clouds = st.lists(pairs, min_size=1, max_size=8).map(np.array)


@st.composite
def moves(draw):
    """An orthogonal matrix, and a shift."""
    angle, side = draw(st.floats(0, 7)), draw(st.sampled_from([1, -1]))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return turn * (1, side), 10 * draw(pairs)


@pytest.mark.parametrize(
    "derive",
    [
        lambda com, rate: capture_point(com, rate, 3.2),
        lambda com, rate: step_target(com, rate, 0.9, 9.81),
        lambda com, rate: cart_table_zmp(com, rate, 0.9, 9.81),
    ],
)
@given(pairs, pairs, moves())
def test_the_pendulums_points_move_with_the_mass(derive, com, rate, move):
    matrix, shift = move
    moved = derive(tuple(matrix @ com + shift), tuple(matrix @ rate))
    np.testing.assert_allclose(moved, matrix @ derive(tuple(com), tuple(rate)) + shift, atol=1e-9)


@given(clouds, pairs, moves())
def test_the_zmp_is_the_load_weighted_contact_wherever_the_floor_is(points, friction, move):
    matrix, shift = move
    loads, height = np.arange(1.0, len(points) + 1), shift[0] / 10
    places = np.column_stack([points @ matrix.T + shift, np.full(len(points), height)])
    forces = np.outer(loads, [*matrix @ friction, 1])
    zmp = zero_moment_point(tuple(forces.sum(axis=0)), tuple(np.cross(places, forces).sum(axis=0)), height)
    np.testing.assert_allclose(zmp[:2], matrix @ np.average(points, 0, loads) + shift, atol=1e-9)


@given(clouds, pairs, moves())
def test_the_margin_and_the_number_of_corners_stay(points, query, move):
    def measure(points, query):
        hull = np.zeros((8, 2))
        size = convex_hull(np.ascontiguousarray(points), len(points), hull)
        return size, margin(tuple(query), hull, size)

    matrix, shift = move
    moved = measure(points @ matrix.T + shift, matrix @ query + shift)
    assert moved == pytest.approx(measure(points, query), abs=1e-8)
