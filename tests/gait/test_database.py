import dataclasses
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.made_up_walks import made_up_poses, made_up_walk
from ipgym import InputError
from ipgym.gait import Reading, build_database, load_database, read_clip
from ipgym.gait.animation import Animation, Joint
from ipgym.gait.bvh import write_bvh
from ipgym.gait.cycle import CURVES, KNOTS, cycle_of
from ipgym.gait.database import extract_steps
from ipgym.gait.poses import ANGLES, poses_of, side_columns
from ipgym.gait.skeleton import animate


@pytest.fixture
def steps_from(tmp_path):
    def written_and_read(animation):
        write_bvh(tmp_path / "a.bvh", animation)
        return extract_steps(read_clip(tmp_path / "a.bvh"))

    return written_and_read


def assert_same_walk(steps, expected, degrees=0.3):
    assert np.degrees(np.abs(steps.poses - expected.poses.mean(axis=0))).max() < degrees
    assert steps.durations == pytest.approx(expected.durations.mean(), rel=0.02)
    assert steps.lengths == pytest.approx(expected.lengths.mean(), rel=0.05)


def test_the_angles_of_a_file_are_those_that_it_was_made_from(motion):
    errors = poses_of(motion) - made_up_poses(motion.times)
    errors[:, side_columns("ankle")] += np.arctan2(7, 14)  # The toes' joint lies below the ankle.
    assert np.abs(errors).max() < 1e-4


def test_a_walk_is_cut_where_the_thighs_pass_and_mirrored_so_that_the_left_leads(motion):
    steps = extract_steps(motion)
    assert len(steps) == 6
    assert steps.durations == pytest.approx(0.55, abs=1e-3)
    assert np.abs(steps.plane[:, [0, -1], 0]).max() < 1e-9
    assert steps.plane[:, 1:-1, 0].min() > 0
    assert_same_walk(steps, steps)


def test_the_mean_cycle_is_the_stride_from_its_landing(motion):
    cycle = cycle_of(extract_steps(motion))
    times = np.linspace(0, 1.1, 2000)
    thigh, knee = made_up_poses(times)[:, [ANGLES.index("left_thigh"), ANGLES.index("left_knee")]].T
    landing = times[np.argmax(np.sin(thigh) + np.sin(thigh - knee))]
    expected = made_up_poses(landing + 1.1 * np.arange(KNOTS) / KNOTS)
    for name, curve in zip(CURVES, cycle.curves, strict=True):
        errors = np.degrees(curve - expected[:, side_columns(name)[0]])
        assert np.ptp(errors) < 2
        assert abs(errors.mean()) < (
            4 if name == "ankle" else 0.1
        )  # Its zero assumes a flat foot in mid-stance.
    assert cycle.speed == pytest.approx(np.ptp(motion.pelvis[:, :2], axis=0).max() / 4, rel=0.03)


@pytest.mark.parametrize(("rate", "degrees"), [(15, 1.0), (24, 0.5), (29.97, 0.3), (250, 0.3)])
def test_the_frame_rate_does_not_matter(steps_from, motion, rate, degrees):
    assert_same_walk(steps_from(made_up_walk(rate=rate)), extract_steps(motion), degrees)


@pytest.mark.parametrize(
    ("factors", "turns"),
    [(0.01, (0, 0, 0)), (10, (90, 0, 0)), (1 / 2.54, (0, 130, -90)), (1, (180, 0, 0))],
    ids=["metres", "millimetres, z up", "inches, x up", "y down"],
)
def test_units_and_axes_do_not_matter(steps_from, motion, factors, turns):
    walk = made_up_walk()
    sim = Joint("world", None, np.zeros(3), rotations=[(2, 0), (1, 0), (0, 0)])
    joints = [
        dataclasses.replace(
            joint, parent=0 if joint.parent is None else joint.parent + 1, offset=factors * joint.offset
        )
        for joint in walk.joints
    ]
    columns = [
        np.tile(turns[::-1], (len(walk.channels), 1)),
        factors * walk.channels[:, :3],
        walk.channels[:, 3:],
    ]
    assert_same_walk(
        steps_from(Animation([sim, *joints], np.hstack(columns), walk.period)), extract_steps(motion)
    )


def test_left_handed_axes_are_mirrored_back(steps_from, motion):
    walk = made_up_walk()
    joints = [dataclasses.replace(joint, offset=joint.offset * (1, 1, -1)) for joint in walk.joints]
    signs = np.r_[
        1, 1, -1, np.tile((-1, 1, -1), walk.channels.shape[1] // 3 - 1)
    ]  # Turns are about x, z and y.
    assert_same_walk(steps_from(Animation(joints, walk.channels * signs, walk.period)), extract_steps(motion))


def test_a_walk_in_place_is_given_the_travel_of_its_feet(steps_from, motion):
    walk = made_up_walk()
    walk.channels[:, [0, 2]] = 0
    steps, expected = steps_from(walk), extract_steps(motion)
    assert steps.poses == pytest.approx(expected.poses, abs=1e-3)
    assert steps.lengths == pytest.approx(expected.lengths, rel=0.15)


def test_a_t_pose_before_the_walk_is_left_out(steps_from, motion):
    walk = made_up_walk()
    pose = np.zeros((1, len(ANGLES)))
    pose[:, side_columns("arm_splay") + side_columns("forearm_splay")] = 1.57
    channels = np.vstack([animate(pose, walk.period).channels, walk.channels])
    steps = steps_from(dataclasses.replace(walk, channels=channels))
    assert len(steps) == 6
    assert_same_walk(steps, extract_steps(motion))


def test_standing_and_fidgeting_make_no_steps(steps_from):
    times = np.arange(600) / 60
    is_walking = np.clip(2 * np.minimum(times - 3, 7 - times), 0, 1)[:, None]
    steps = steps_from(animate(made_up_poses(times) * np.maximum(is_walking, 0.05), 1 / 60))
    assert 5 <= len(steps) <= 7
    assert steps.lengths.min() > 0.4


def turning(motion, rates):
    """The walk bent to the left, at these radians a second."""
    turns = Rotation.from_rotvec(np.outer(np.cumsum(rates) * motion.period, (0, 0, 1))).as_matrix()
    ground = motion.pelvis * (1, 1, 0)
    path = np.cumsum(np.einsum("fij,fj->fi", turns, np.gradient(ground, axis=0)), axis=0)
    return dataclasses.replace(motion, points=(motion.points - ground[:, None]) @ turns.mT + path[:, None])


def test_a_curve_keeps_its_steps_and_a_sharp_turn_loses_them(motion):
    curved = extract_steps(turning(motion, np.full(240, 0.9)))
    assert len(curved) == 6
    assert_same_walk(curved[np.arange(1, 5)], extract_steps(motion), 1.0)
    assert 2 <= len(extract_steps(turning(motion, 4.0 * (np.abs(motion.times - 2) < 0.4)))) <= 4


def test_walking_backward_makes_no_steps(motion):
    with pytest.raises(InputError, match="no whole step of forward walking"):
        extract_steps(dataclasses.replace(motion, points=motion.points[::-1]))


def test_a_child_who_walks_alike_gives_the_same_steps(motion, tmp_path):
    write_bvh(tmp_path / "child.bvh", made_up_walk(3, 120, step_time=0.55 * np.sqrt(0.5)))
    assert_same_walk(
        extract_steps(read_clip(tmp_path / "child.bvh", Reading(leg_length=0.42))), extract_steps(motion)
    )


def test_bad_clips_are_named_and_the_others_still_load(clip, tmp_path):
    (tmp_path / "deeper").mkdir()
    shutil.copy(clip, tmp_path / "deeper" / "GOOD.BVH")
    lines = clip.read_text().splitlines()
    (tmp_path / "cut.bvh").write_text("\n".join(lines[:200]))
    (tmp_path / "empty.bvh").touch()
    write_bvh(tmp_path / "still.bvh", made_up_walk(1, size=0))
    (tmp_path / "._junk.bvh").write_bytes(b"\xff")
    with pytest.warns(UserWarning, match="skipped") as caught:
        database = build_database(tmp_path)
    causes = ("cut.bvh, line 200: the file ends", "empty.bvh, line 1:", "still.bvh has no whole step")
    assert all(cause in str(warning.message) for cause, warning in zip(causes, caught, strict=True))
    assert list(database.clips) == [str(tmp_path / "deeper" / "GOOD.BVH")] * 6


def test_a_database_survives_its_file(database, tmp_path):
    database.save(tmp_path / "new" / "people.npz")
    again = load_database(tmp_path / "new" / "people.npz")
    for field in dataclasses.fields(database):
        assert np.array_equal(getattr(again, field.name), getattr(database, field.name))


def test_a_file_that_is_not_a_whole_database_is_refused(database, tmp_path):
    path = tmp_path / "a.npz"
    database.save(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    for content in (b"", b"text", whole[:5000]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a whole gait database"):
            load_database(path)
    for change, message in [
        ({"format_version": 2}, "upgrade"),
        ({"plane": arrays["plane"][1:]}, "not a whole"),
        ({"poses": arrays["poses"] * np.nan}, "not a whole"),
    ]:
        np.savez(path, **arrays | change)
        with pytest.raises(InputError, match=message):
            load_database(path)
