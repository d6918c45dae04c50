import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from benchmarks.navigation import STEERBENCH
from ipgym.navigation import Scene, Trip, Walker, check, load_scene, navigate
from ipgym.navigation.builtin_scenes import boxes
from ipgym.navigation.scene import PointSampler

SMALL = ["4-way-confusion", "crossing-1", "doorway-one-way", "doorway-two-way", "oncoming-1"]
LARGE = ["bottleneck-evacuation", "hallway-two-way", "random"]
CORRIDOR = [(-2, 1, 9, 1.2), (-2, -1.2, 9, -1), (-2.2, -1, -2, 1), (9, -1, 9.2, 1)]
CELL = [(4, -1, 4.2, 1), (6, -1, 6.2, 1), (4, -1.2, 6.2, -1), (4, 1, 6.2, 1.2)]


def slow(name):
    return pytest.param(name, marks=pytest.mark.slow)


def assert_clean(run, share=1.0, period=0.04):
    found = check(run, period)
    assert (found.beyond_limits, found.in_holes, found.in_walls, found.overlapping) == ({}, 0, 0, 0)
    assert found.at_goal >= run.outcomes.count("arrived") >= share * len(run.outcomes)


@pytest.fixture(scope="module")
def pair():
    """Two who pass each other, 2 m apart."""
    return navigate(Scene([Trip((0, 0), [(8, 0)]), Trip((8, 2), [(0, 2)])]))


@pytest.mark.parametrize("seed", range(200, 208))
@pytest.mark.thorough
def test_two_torsos_of_60_cm_pass_a_doorway_of_70_from_opposite_sides(seed):
    scene = load_scene("doorway", seed)
    assert (scene.walker.torso_width, scene.walls[-2, 1] - scene.walls[-1, 3]) == (0.6, 0.7)
    run = navigate(scene, seed)
    assert_clean(run, period=0.005)
    for number, trip in enumerate(scene.trips):
        assert run.steps["x"][run.steps["walker"] == number][-1] * trip.start[0] < 0


@pytest.mark.parametrize("name", ["holes", "egress", slow("hallway"), slow("boxes")])
@pytest.mark.thorough
def test_everyone_gets_through_a_built_in_scene(name):
    assert_clean(navigate(load_scene(name, 200), 200), 0.99)


@pytest.mark.thorough
def test_everyone_gets_through_a_tenth_of_the_boxes():
    assert_clean(navigate(boxes(200, 0.1)))


@pytest.mark.parametrize("name", [*SMALL, *map(slow, LARGE)])
def test_everyone_gets_through_a_steerbench_scene(name):
    if not STEERBENCH.is_dir():
        pytest.skip(f"there is no {STEERBENCH}: set IPGYM_TEST_DATA")
    assert_clean(navigate(load_scene(STEERBENCH / f"{name}.xml", 200), 200), 0.99)


@settings(max_examples=15)
@given(
    st.integers(0, 10**6),
    st.builds(
        Walker,
        speed=st.floats(0.4, 2.5),
        max_speed_change=st.floats(0.2, 2),
        step_time=st.floats(0.3, 0.8),
        max_step_length=st.floats(0.4, 1.2),
        max_turn=st.floats(0.3, 1.5),
        max_toe_in=st.floats(0, 0.3),
        back_step=st.floats(0, 0.3),
        torso_width=st.floats(0.3, 0.8),
        foot_radius=st.floats(0.05, 0.2),
        horizon=st.floats(1, 6),
    ),
)
@pytest.mark.thorough
def test_no_walker_of_any_build_breaks_a_limit_or_touches_anything(seed, walker):
    middles, sizes = np.random.default_rng(seed).uniform([[[-3]], [[0.05]]], [[[3]], [[0.6]]], (2, 8, 2))
    walls, holes = np.split(np.hstack([middles - sizes, middles + sizes]), 2)
    square = (-4, -4, 4, 4)
    trips = PointSampler(walls, holes, walker, seed).group(6, square, [square], heading="random")
    assert_clean(navigate(Scene(trips, walls, holes, walker, time_limit=10)), share=0, period=0.01)


def test_alone_it_walks_at_its_speed_with_the_usual_strides():
    run = navigate(Scene([Trip((0, 0), [(20, 0)]), Trip((0, 9), [(20, 9)], speed=0.8)]))
    for number, speed in enumerate((1.3, 0.8)):
        steps = run.steps[run.steps["walker"] == number][2:-3]
        assert np.diff(steps["time"]) == pytest.approx(0.6)
        assert np.diff(steps["x"]) == pytest.approx(0.6 * speed, rel=0.02)


def test_it_visits_its_goals_in_turn_and_a_seed_repeats_the_run():
    scene = Scene([Trip((0, 0), [(5, 0), (5, 5), (5, 5), (0, 0)]), Trip((3, 3), [(3, 3)])])
    run = navigate(scene)
    assert_clean(run)
    assert run.steps["y"].max() > 4.4
    assert np.array_equal(*(navigate(load_scene("doorway"), 3).steps for _ in range(2)))


def test_each_walker_that_cannot_arrive_has_its_reason_and_the_rest_go_on():
    trips = {
        "arrived": Trip((0, 0), [(9, 0)]),
        "start_on_walker": Trip((0, 0.2), [(9, 0)]),
        "unreachable": Trip((0, 3), [(5, 0)]),
        "start_in_wall": Trip((4.1, 0), [(9, 0)]),
        "start_in_hole": Trip((0, -3), [(9, 0)]),
        "out_of_time": Trip((0, 6), [(900, 6)]),
    }
    run = navigate(Scene(list(trips.values()), CELL, [(-1, -4, 1, -2)], time_limit=20))
    assert run.outcomes == list(trips)
    assert_clean(run, share=0)


def test_narrow_holes_with_no_landing_between_them_are_walked_round():
    holes = [(x, -1, x + 0.3, 1) for x in np.arange(3, 5, 0.3)]
    run = navigate(Scene([Trip((0, 0), [(8, 0)])], holes=holes))
    assert_clean(run)
    assert np.abs(run.steps["y"]).max() > 1.1
    assert navigate(Scene([Trip((0, 0), [(8, 0)])], CORRIDOR, holes)).outcomes == ["unreachable"]


def test_a_trench_stops_only_those_too_slow_to_stride_over_it():
    trips = [Trip((0, 0), [(8, 0)]), Trip((-1.2, 0), [(8, 0)], speed=0.3)]
    assert navigate(Scene(trips, CORRIDOR, [(3, -1, 3.4, 1)])).outcomes == ["arrived", "unreachable"]


def test_nobody_arrives_after_the_time_limit():
    run = navigate(Scene([Trip((0, 0), [(4, 0)])], time_limit=1))
    assert run.outcomes == ["out_of_time"]
    assert run.body["time"].max() < 1


def test_a_search_that_gives_up_does_not_call_the_goal_unreachable(monkeypatch):
    monkeypatch.setattr("ipgym.navigation.route._BUDGETS", (1,))
    assert navigate(Scene([Trip((0, 0), [(9, 0)])], CELL)).outcomes == ["no_route_found"]


def test_one_that_finds_no_footholds_gives_up():
    """A full stride would cross the trench, but it cannot gather the speed for one."""
    walker = Walker(max_speed_change=0.05, horizon=1)
    run = navigate(Scene([Trip((2.5, 0), [(8, 0)])], CORRIDOR, [(3, -1, 3.48, 1)], walker))
    assert run.outcomes == ["stuck"]
    assert run.duration < 140


@pytest.mark.parametrize(
    ("limit", "tighter"),
    [
        ("speed", {"speed": 1.2}),
        ("speed_change", {"max_speed_change": 0.5}),
        ("step_time", {"step_time": 0.5, "max_step_time": 0.5}),
        ("step_length", {"max_step_length": 0.7}),
        ("step_width", {"max_step_width": 0.2}),
        ("parabola", {"step_width": 0.22}),
    ],
)
def test_the_checker_notices_steps_past_a_tighter_limit(pair, limit, tighter):
    assert_clean(pair)
    scene = dataclasses.replace(pair.scene, walker=Walker(**tighter))
    assert limit in check(dataclasses.replace(pair, scene=scene)).beyond_limits


@pytest.mark.parametrize(
    ("limit", "table", "column", "value"),
    [
        ("turn", "steps", "heading", 2.0),
        ("heading", "steps", "heading", 0.3),
        ("alternation", "steps", "foot", None),
        ("continuity", "body", "x", 0.0),
        ("twist", "body", "turn", 1.2),
        ("back_step", "body", "vx", -1.0),
    ],
)
def test_the_checker_notices_a_spoilt_row(pair, limit, table, column, value):
    rows = getattr(pair, table).copy()
    rows[column][4] = rows[column][3] if value is None else value
    assert limit in check(dataclasses.replace(pair, **{table: rows})).beyond_limits


def test_the_checker_is_not_misled_by_rounding_in_a_straight_step():
    run = navigate(Scene([Trip((0, 0), [(0.2, 0)], 0, radius=0.1)]))
    body = run.body.copy()
    straight = (body["ax"] == 0) & (body["ay"] == 0) & (body["vx"] > 0)
    assert straight.any()
    body["ay"][straight] = 2e-12
    assert_clean(dataclasses.replace(run, body=body))


def test_the_checker_notices_walls_holes_overlaps_and_missed_goals(pair):
    def found(**changes):
        return check(dataclasses.replace(pair, scene=dataclasses.replace(pair.scene, **changes)))

    x, y = pair.steps[["x", "y"]][4].item()
    assert found(holes=[(x, y, x + 0.01, y + 0.01)]).in_holes == 1
    between = [(x + 0.39, -1, x + 0.4, 1)]
    assert (found(holes=between).in_holes, found(walls=between).in_walls) == (0, 2)
    assert found(trips=[Trip((0, 0), [(4, 4), (8, 0)], 0), Trip((8, 2), [(2, 2)])]).at_goal == 0

    steps, body = pair.steps.copy(), pair.body.copy()
    for table in (steps, body):
        table["y"] -= 1.5 * table["walker"]
    assert 0 < check(dataclasses.replace(pair, steps=steps, body=body)).overlapping <= 6
