import contextlib
import re

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.made_up_walks import made_up_walk
from ipgym import InputError
from ipgym.gait import Reading, read_clip
from ipgym.gait.acclaim import read_amc
from ipgym.gait.bvh import read_bvh, write_bvh
from ipgym.gait.line_reader import MAX_MEGABYTES

BVH = """HIERARCHY
ROOT base
{
  OFFSET 0 0 0
  CHANNELS 5 Xposition Yposition Zposition Zrotation Xrotation
  JOINT arm {
    OFFSET 0 2 0
    CHANNELS 1 Yrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.05
0 0 0 0 0 0
10 20 30 90 90 90
"""

ASF = """# A bone along y whose own axes are turned about z, and one more beyond it.
:units
  angle deg
:root
  order TX TY TZ RX RY RZ
:bonedata
  begin
    name upper
    direction 0 1 0
    length 2
    axis 0 0 90 XYZ
    dof rx rz
    limits (-180 180)
           (-180 180)
  end
  begin
    name lower
    direction 1 0 0
    length 1
    axis 0 0 0 XYZ
  end
  begin
    name tip
  end
:hierarchy
  begin
    root upper
    upper lower
    lower tip
  end
"""
AMC = ":FULLY-SPECIFIED\n:DEGREES\n1\nroot 0 0 0 0 0 0\nupper 90 0\n2\nupper 0 90\nroot 10 20 30 90 90 0\n"


def read(folder, bvh=None, asf=ASF, amc=AMC):
    for name, text in {"a.bvh": bvh or "", "a.asf": asf, "a_1.amc": amc}.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return read_amc(folder / "a_1.amc", 0.05) if bvh is None else read_bvh(folder / "a.bvh")


def test_bvh_rotations_apply_in_the_order_of_the_channels(tmp_path):
    animation = read(tmp_path, BVH)
    assert animation.joint_positions(1) == pytest.approx(np.array([(0, 2, 0), (10, 20, 32)]))
    assert animation.joint_positions(2) == pytest.approx(np.array([(1, 2, 0), (9, 20, 32)]))


def test_acclaim_rotations_are_about_each_bones_own_axes(tmp_path):
    assert read(tmp_path).joint_positions(3) == pytest.approx(np.array([(0, 2, -1), (11, 20, 32)]))


def test_acclaim_comments_brackets_and_commas_are_white_space(tmp_path):
    asf = ASF.replace("angle deg", "angle rad").replace("0 0 90", f"0 0 {np.pi / 2}")
    asf = asf.replace("direction 1 0 0", "direction (1, 0, 0)").replace("\n", " # deg, end\n")
    amc = AMC.replace("\n", "#3\n")
    np.testing.assert_allclose(
        read(tmp_path, asf=asf, amc=amc).joint_positions(3), [(0, 2, -1), (11, 20, 32)], atol=1e-12
    )


@pytest.mark.parametrize("order", ["XYZ", "ZXY"])
def test_the_acclaim_roots_orientation_and_position_offset_the_whole_motion(tmp_path, order):
    angles = {"X": 30, "Y": -50, "Z": 110}
    asf = ASF.replace(":root", f":root\n axis {order}\n position 1 2 3\n orientation 30 -50 110")
    turn = Rotation.from_euler(order.lower(), [angles[axis] for axis in order], degrees=True)
    plain, offset = read(tmp_path), read(tmp_path, asf=asf)
    for joint in range(4):
        np.testing.assert_allclose(
            offset.joint_positions(joint), turn.apply(plain.joint_positions(joint)) + np.array([1, 2, 3])
        )


@pytest.mark.parametrize(("shift", "height"), [("0 3 0", 3), ("0 0 0", 2)])
def test_position_channels_below_the_root_replace_the_offset_unless_they_are_zero(tmp_path, shift, height):
    text = BVH.replace("1 Yrotation", "4 Yrotation Xposition Yposition Zposition")
    text = re.sub(r"(?m)^(\d.*)$", rf"\1 {shift}", text)
    assert read(tmp_path, text).joint_positions(1)[0] == pytest.approx((0, height, 0))


def test_line_endings_a_byte_order_mark_and_blank_lines_change_nothing(tmp_path):
    saved = "\ufeff" + BVH.replace(" ", "\t").replace("\n", " \r\n\r\n")
    assert np.array_equal(read(tmp_path, saved).joint_positions(2), read(tmp_path, BVH).joint_positions(2))


def test_a_written_file_reads_back(tmp_path):
    walk = made_up_walk(0.5)
    write_bvh(tmp_path / "a.bvh", walk)
    again = read_bvh(tmp_path / "a.bvh")
    assert [joint.name for joint in again.joints] == [joint.name for joint in walk.joints]
    for joint in range(len(walk.joints)):
        assert again.joint_positions(joint) == pytest.approx(walk.joint_positions(joint), abs=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("10 20 30 90 90 90\n", "", "line 18: the file ends here, before frame 2 of 2"),
        ("90 90 90\n", "9", "line 19: frame 2 must have 6 numbers, and has 4"),
        ("20 30", "20 3,5", "line 19: .* got '3,5'"),
        ("20 30", "20 nan", "line 19: .* got 'nan'"),
        ("Frames: 2", "Frames: 1", "line 19: there is more after the 1 frames"),
        ("Frames: 2", "Frames: -2", "line 16: Frames: must be a whole number"),
        ("Frames: 2", "Frames: 40000", "line 17: the clip lasts over 30 minutes"),
        ("0.05", "0", "line 17: Frame Time: must be from"),
        ("1 Yrotation", "2 Yrotation", "line 8: CHANNELS must start with the number"),
        ("Yrotation", "Wrotation", "line 8: .* got 'Wrotation'"),
        ("  }\n}", "  }", "line 14: expected CHANNELS, JOINT, End Site or }; got 'MOTION'"),
        ("HIERARCHY", "<html>", "line 1: expected 'HIERARCHY'"),
    ],
)
def test_a_fault_in_a_bvh_file_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"a\.bvh, {message}"):
        read(tmp_path, BVH.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("root 10 20 30 90 90 0\n", "", "amc, line 7: the file ends here, before frame 2 has root"),
        ("upper 90 0\n", "", "amc, line 5: frame 1 still needs upper"),
        ("upper 0 90", "upper 0", "amc, line 7: upper must have 2 numbers"),
        ("\n2\n", "\n3\n", "amc, line 6: expected frame 2; got frame 3"),
        ("angle deg", "angle turns", "asf, line 3: the angle's unit must be deg or rad"),
        ("length 2", "length 2,5", "asf, line 10: .* with a decimal point"),
        ("length 2", "length two", "asf, line 10: .* got 'two'"),
        ("upper lower", "upper other", "asf, line 28: 'other' must be a bone"),
        ("lower tip", "lower upper", "asf, line 29: 'upper' must be a bone of :bonedata that has no parent"),
        ("lower tip\n  end\n", "lower tip\n", "asf, line 29: the file ends here"),
    ],
)
def test_a_fault_in_an_acclaim_file_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, asf=ASF.replace(old, new), amc=AMC.replace(old, new))


def test_an_amc_file_without_its_skeleton_says_what_it_needs(tmp_path):
    (tmp_path / "07_01.amc").write_text(AMC)
    with pytest.raises(InputError, match=r"07\.asf"):
        read_clip(tmp_path / "07_01.amc")


@given(
    st.sampled_from(["bvh", "asf", "amc"]),
    st.floats(0, 1),
    st.integers(0, 400),
    st.sampled_from(["", "}", "{", "\n", "²", "1e999", "JOINT", "end", "name", "\0"]),
)
def test_damage_anywhere_gives_an_input_error_or_finite_positions(tmp_path_factory, kind, place, lost, noise):
    text = {"bvh": BVH, "asf": ASF, "amc": AMC}[kind]
    start = round(place * len(text))
    with contextlib.suppress(InputError):
        animation = read(
            tmp_path_factory.mktemp("damaged"), **{kind: text[:start] + noise + text[start + lost :]}
        )
        assert np.isfinite(animation.joint_positions(len(animation.joints) - 1)).all()


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.bvh").open("wb") as file:
        file.write(b"\xff")  # Reading it would give another error.
        file.truncate(MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(InputError, match=f"may have {MAX_MEGABYTES}"):
        read_clip(tmp_path / "huge.bvh")


PARTS = ("UpLeg", "Leg", "Foot", "ToeBase", "Arm", "ForeArm", "Hand")


def renamed(clip, folder, pattern, names):
    def rename(match):
        side, name = match[1], dict(zip(PARTS, names.split(), strict=True))[match[2]]
        return "JOINT " + pattern.format(name=name, Side=side, S=side[0], s=side[0].lower())

    (folder / clip.name).write_text(re.sub(r"JOINT (Left|Right)(\w+)", rename, clip.read_text()))
    return folder / clip.name


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("mixamorig:{Side}{name}", " ".join(PARTS)),
        ("{s}{name}", "femur tibia foot toes humerus radius wrist"),
        ("{Side}{name}", "Hip Knee Ankle Toe Shoulder Elbow Wrist"),
        ("{name}_{s}", "thigh calf foot ball upperarm lowerarm hand"),
        ("{name}.{S}", "thigh shin foot toe upper_arm forearm hand"),
        ("Bip01 {S} {name}", "Thigh Calf Foot Toe0 UpperArm Forearm Hand"),
    ],
    ids=["Mixamo", "CMU", "Biovision", "Unreal", "Blender", "3ds Max"],
)
def test_common_joint_names_are_known(clip, motion, tmp_path, pattern, names):
    assert np.array_equal(read_clip(renamed(clip, tmp_path, pattern, names)).points, motion.points)


def test_other_names_need_a_mapping(clip, motion, tmp_path):
    path = renamed(clip, tmp_path, "{S}{name}", "1 2 3 4 Arm ForeArm Hand")
    with pytest.raises(InputError, match=r"no joint is known as its left_hip.*--joints.*L1, L2"):
        read_clip(path)
    parts = {"hip": 1, "knee": 2, "ankle": 3}
    joints = {
        f"{side.lower()}_{part}": f"{side[0]}{k}" for side in ("Left", "Right") for part, k in parts.items()
    }
    assert np.array_equal(read_clip(path, Reading(joints)).points, motion.points)
    with pytest.raises(InputError, match=r"unknown joint .* 'L22'; did you mean 'L2'"):
        read_clip(path, Reading(joints | {"left_knee": "L22"}))
    with pytest.raises(InputError, match="did you mean 'left_knee'"):
        Reading({"left_nee": "L2"})
