import numpy as np
import pytest

from benchmarks.made_up_walks import made_up_poses
from ipgym import InputError
from ipgym.balance.pendulum import gait_polar
from ipgym.gait import ANGLES, rebuild
from ipgym.gait.likeness import Likeness
from ipgym.gait.polar import TIME_SCALE, plane_of, to_plane, to_polar
from ipgym.gait.poses import mirror, side_columns, spread_of
from ipgym.gait.queries import METHODS, mean_cycle
from ipgym.gait.skeleton import animate
from ipgym.gait.walker import PERIOD, kneed_walk

TIMES = PERIOD * np.arange(200)
STRANGER = made_up_poses(TIMES, step_time=0.6, size=1.05)
PATH = to_polar(plane_of(spread_of(STRANGER), PERIOD))


def error(poses, name):
    return np.degrees(np.sqrt(np.mean((poses - STRANGER)[:, side_columns(name)] ** 2)))


@pytest.fixture(scope="module")
def walker():
    return kneed_walk(4)


def test_the_polar_space_is_that_of_the_envs():
    polar = gait_polar(0.3, -1.2, TIME_SCALE)
    assert to_polar(np.array([0.3, -1.2 * TIME_SCALE])) == pytest.approx(polar)
    assert to_plane(np.array(polar)) == pytest.approx((0.3, -1.2 * TIME_SCALE))


@pytest.mark.parametrize("method", METHODS)
def test_each_query_rebuilds_a_stranger_better_than_the_mean_cycle(database, method):
    poses, mean = rebuild(database, PATH, PERIOD, method), mean_cycle(database, PATH, PERIOD)
    for name in ("knee", "arm", "elbow"):
        assert error(poses, name) < min(4, error(mean, name))


@pytest.mark.parametrize("method", METHODS)
def test_the_thighs_follow_the_path_and_half_a_turn_swaps_the_sides(database, method):
    poses = rebuild(database, PATH, PERIOD, method, smoothing=0)
    assert spread_of(poses) == pytest.approx(spread_of(STRANGER))
    swapped = rebuild(database, PATH + np.array([0, np.pi]), PERIOD, method, smoothing=0)
    assert swapped == pytest.approx(mirror(poses), abs=1e-6)


def test_blending_and_smoothing_each_calm_the_nearest_neighbours(database):
    def roughness(neighbours, smoothing):
        return np.std(np.diff(rebuild(database, PATH, PERIOD, "nearest", neighbours, smoothing), 3, axis=0))

    assert roughness(1, 0) > roughness(32, 0) > 1.5 * roughness(32, 0.03)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "path",
    [
        [(0.5, 1)],
        np.zeros((300, 2)),
        PATH[::-1],
        PATH * (10, 1),
        np.random.default_rng(0).normal(size=(50, 2)),
    ],
    ids=["one frame", "standing", "backward", "huge", "noise"],
)
def test_any_path_gets_knees_from_within_the_database(database, method, path):
    knees = rebuild(database[np.array([0])], path, PERIOD, method)[:, side_columns("knee")]
    assert len(knees) == len(path)
    assert np.all((knees > -0.1) & (knees < 1.0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "lms"}, "did you mean 'mls'"),
        ({"polar": [0.5, 1]}, "shape"),
        ({"polar": []}, "one or more frames"),
        ({"polar": [(0.5, 1), (0.5,)]}, "must be numbers"),
        ({"polar": [(0.5, np.nan)]}, "finite"),
        ({"period": 0}, "period"),
        ({"neighbours": 0}, "neighbours"),
        ({"smoothing": -1}, "smoothing"),
    ],
)
def test_bad_arguments_are_named(database, change, message):
    with pytest.raises(InputError, match=message):
        rebuild(database, **{"polar": PATH, "period": PERIOD} | change)


def test_the_kneed_walker_goes_round_the_origin_on_the_ground(walker):
    assert np.diff(np.unwrap(walker.polar[::5, 1])).min() > 0
    assert walker.legs[:, :, 2, 1].min(axis=1) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_its_body_walks_forward_with_a_foot_planted_and_the_arms_against_the_legs(database, walker, method):
    poses = rebuild(database, walker.polar, PERIOD, method)
    assert np.corrcoef(poses[:, ANGLES.index("left_arm")], spread_of(poses))[0, 1] < -0.8
    body = animate(poses, PERIOD)
    names = [joint.name for joint in body.joints]
    toes = np.array([body.joint_positions(names.index(f"{side}ToeBase")) for side in ("Left", "Right")]) / 100
    assert toes[..., 1].min() == pytest.approx(0, abs=1e-6)
    assert np.median(np.linalg.norm(np.diff(toes, axis=1), axis=-1).min(axis=0)) / PERIOD < 0.1
    assert body.channels[-1, 2] / 100 > 2


def test_likeness_is_high_for_a_stranger_and_low_for_stiff_knees_or_standing(database):
    likeness, plane, knees = Likeness(database), to_plane(PATH), STRANGER[:, side_columns("knee")]
    assert likeness(plane, knees).mean() > 0.85
    assert likeness(plane, 0 * knees).mean() < 0.5
    assert likeness(0 * plane, 0 * knees).mean() < 0.3
    assert likeness(-plane, knees[:, ::-1]) == pytest.approx(likeness(plane, knees))
    assert not likeness(plane * np.nan, knees).any()
