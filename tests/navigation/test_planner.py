import cmath
import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.ndimage import label

from ipgym import InputError
from ipgym.navigation import Planner, Walker
from ipgym.navigation.ground import make_ground
from ipgym.navigation.planner import standing_step, walker_record
from ipgym.navigation.route import find_route
from ipgym.navigation.step import energy, stride

CAREFUL = Walker(
    speed=0.6,
    max_speed_change=0.25,
    step_time=0.45,
    min_step_time=0.4,
    max_step_time=0.5,
    max_step_length=0.42,
    min_step_width=0.16,
    max_step_width=0.3,
    max_turn=0.4,
    max_twist=0,
)
HERE = {"stance": "left", "foot": (0, 0.1, 0)}
ROOM = [(4, -2, 4.2, 2), (8, -2, 8.2, 2), (4, -2.2, 8.2, -2), (4, 2, 8.2, 2.2)]


def follow(planner, goal, heading=0.0):
    """Take the first step of each plan. Returns the last status, and the steps."""
    stance, foot, velocity, taken = "left", (0, 0.1, heading), (0, 0), []
    for _ in range(150):
        steps, status = planner.plan(goal, stance=stance, foot=foot, velocity=velocity)
        if not steps:
            break
        velocity = (
            np.subtract(steps[:2][-1][2:4], foot[:2]) / (2 * planner.walker.step_time) * (len(steps) > 1)
        )
        stance, foot = steps[0].foot, steps[0][2:]
        taken.append(steps[0])
    return status, taken


def test_a_stride_is_the_papers_parabola_at_the_papers_cost():
    walker, steps = Walker(), standing_step(-0.4 - 0.1j, 0.0, -1, Walker()).repeat(2)
    last, step, limits = steps[0], steps[1], walker_record(walker)[()]
    last["end"], last["course"], last["speed"] = 0, 0.2, 1.0
    assert stride(step, last, limits, 0.2, 1.2, 0.6)
    forward, a = 1.2 * math.cos(0.2), 1.2 * math.sin(0.2) / 0.6
    apex = complex(forward * 0.3, a * 0.3**2)
    for t in (-0.3, 0, 0.1, 0.3):  # The left foot is at +y, so the parabola opens towards -y.
        place = step["velocity"] * (t + 0.3) + step["acceleration"] * (t + 0.3) ** 2 / 2
        assert place == pytest.approx(apex + complex(forward * t, -a * t**2))
    assert step["foot"] == pytest.approx(apex + 0.1j)
    assert (step["low"], step["high"]) == pytest.approx((0, 0.2))
    kept = math.cos(2 * math.asin(abs(step["foot"])))
    assert energy(step, last, limits) == pytest.approx(
        2 * 0.6 + (1.2**2 - kept**2) / 2 + 0.3 * a * forward * 0.6
    )

    last["low"] = last["high"] = 0.4  # The right foot points so far left that the next would toe in.
    assert not stride(step, last, limits, 0.2, 1.2, 0.6)


@given(
    st.floats(-3, 3),
    st.floats(-3, 3),
    st.floats(-1, 1),
    st.floats(-1, 1),
    st.sampled_from([Walker(), CAREFUL]),
)
def test_a_plan_from_any_state_keeps_the_limits_and_ends_with_the_feet_together(
    heading, bearing, vx, vy, walker
):
    goal = cmath.rect(4, bearing)
    steps, status = Planner(walker=walker).plan(
        (goal.real, goal.imag), stance="right", foot=(0, 0, heading), velocity=(vx, vy), remaining=0.25
    )
    assert status in ("arriving", "under_way")
    assert steps[0].time >= 0.25
    for one, two in itertools.pairwise([(-1, "right", 0, 0, heading), *steps]):
        assert two[1] != one[1]
        assert two[0] - one[0] >= walker.min_step_time - 1e-9
        assert walker.min_step_length <= math.dist(one[2:4], two[2:4]) <= walker.max_step_length
        outwards = (two[4] - one[4]) * (1 if two[1] == "left" else -1)
        assert -walker.max_toe_in - 1e-9 <= outwards <= walker.max_turn + 1e-9
    assert math.dist(steps[-2][2:4], steps[-1][2:4]) <= 1.1 * walker.step_width


@pytest.mark.parametrize("walker", [Walker(), CAREFUL])
def test_a_u_shaped_wall_does_not_trap_it(walker):
    cup = [(3, -3, 3.2, 3), (-1, 3, 3.2, 3.2), (-1, -3.2, 3.2, -3)]
    status, steps = follow(Planner(cup, walker=walker), (5, 0))
    assert status == "arrived"
    assert min(step.x for step in steps) < -1
    assert math.dist(steps[-1][2:4], (5, 0)) <= 0.3


def test_it_strides_over_a_trench_but_not_a_chasm():
    walls = [(-2, 1, 9, 1.2), (-2, -1.2, 9, -1), (-2.2, -1, -2, 1), (9, -1, 9.2, 1)]
    status, steps = follow(Planner(walls, [(3, -1, 3.4, 1)]), (7, 0))
    assert status == "arrived"
    assert not any(3 - 0.13 < step.x < 3.4 + 0.13 for step in steps)
    assert Planner(walls, [(3, -1, 4.2, 1)]).plan((7, 0), **HERE) == ((), "unreachable")


def test_a_goal_close_behind_takes_back_steps_unless_they_are_forbidden():
    steps, status = Planner().plan((-0.5, 0), **HERE, radius=0.05)
    assert (status, {step.heading for step in steps}) == ("arriving", {0})
    assert steps[-1].x == pytest.approx(-0.5, abs=0.05)
    steps, _ = Planner(walker=Walker(back_step=0)).plan((-0.5, 0), **HERE, radius=0.05)
    assert abs(steps[-1].heading) > 1.5


def test_one_that_can_hardly_turn_takes_side_steps():
    steps, status = Planner(walker=Walker(max_turn=0.05, max_toe_in=0)).plan((0, 0.5), **HERE, radius=0.1)
    assert status == "arriving"
    assert max(abs(step.heading) for step in steps) < 0.3
    assert steps[-1].y + steps[-2].y == pytest.approx(2 * 0.5, abs=0.2)


def test_it_says_why_there_are_no_steps():
    assert Planner(ROOM).plan((6, 0), **HERE) == ((), "unreachable")
    assert Planner(ROOM).plan((0, 0), stance="left", foot=(6, 0, 0)) == ((), "unreachable")
    assert Planner([(3, -1, 5, 1)]).plan((4, 0), **HERE) == ((), "unreachable")
    assert Planner([(-1, -1, 1, 1)]).plan((4, 0), **HERE) == ((), "start_in_wall")
    assert Planner(holes=[(-2, -2, 2, 2)]).plan((4, 0), **HERE) == ((), "start_in_hole")
    assert Planner().plan((0.1, 0), **HERE) == ((), "arrived")


def test_a_body_pushed_against_a_wall_walks_away_from_it():
    steps, status = Planner([(-5, 0.25, 5, 1)]).plan((3, -2), **HERE, position=(0, 0.08), velocity=(0.3, 0.2))
    assert status in ("arriving", "under_way")
    assert steps[-1].y < -1


@given(st.integers(0, 10**6))
def test_a_route_exists_exactly_when_a_flood_fill_finds_one(seed):
    """The boxes, grown by the berth of 0.32 m, have their sides on the lines of the grid."""
    random, free = np.random.default_rng(seed), np.ones((22, 22), bool)
    corners = random.integers(1, 15, (26, 2))
    grown = np.hstack([corners, corners + random.permuted(np.tile((1, 6), (26, 1)), axis=1)])
    for left, bottom, right, top in grown:
        free[left:right, bottom:top] = False
    walls = grown + 0.31 * np.array([1, 1, -1, -1])  # Those that touch then overlap a little.
    begin, goal = random.choice(np.argwhere(free[4:16, 4:16]) + 4, 2, replace=False)
    regions = label(free)[0]
    ends = [complex(*cell + 0.5) for cell in (begin, goal)]
    route = find_route(make_ground(walls, np.empty((0, 4)), Walker()), *ends, 0.1)
    is_found = not isinstance(route, str)
    assert is_found == (regions[tuple(begin)] == regions[tuple(goal)])
    for one, two in itertools.pairwise([ends[0], *route] if is_found else []):
        points = np.linspace(one, two, 200)[:, None].view(float)[:, None]
        assert np.abs(points - points.clip(walls[:, :2], walls[:, 2:])).max(axis=2).min() > 0.25


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Walker(speed=math.nan), "speed must be a finite number"),
        (lambda: Walker(step_time=1), "min_step_time <= step_time <= max_step_time"),
        (lambda: Walker(torso_depth=0.1), "do not cover"),
        (lambda: Planner(walker={"speed": 1}), "walker must be a Walker"),
        (lambda: Planner([(1, 0, 0, 1)]), "each min below its max"),
        (lambda: Planner(holes=[(1, 0, 2)]), "holes must have shape"),
        (lambda: Planner().plan((1, math.inf), **HERE), "goal must be finite"),
        (lambda: Planner().plan((1, 0), stance="lft", foot=(0, 0, 0)), "did you mean 'left'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_new_process_plans_without_compiling_again():
    Planner().plan((3, 0), stance="left", foot=(0, 0.1, 0))
    code = "from ipgym.navigation import Planner; Planner().plan((3, 0), stance='left', foot=(0, 0.1, 0))"
    again = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "compiling" not in again.stderr
