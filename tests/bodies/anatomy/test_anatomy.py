"""The importer and the meter find the same anatomy, and it is the right one."""

import mujoco
import numpy as np
import pytest

import ipgym
from benchmarks.outside_models import MENAGERIE
from benchmarks.pages import ROOT
from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.bodies.builtin import KINDS
from ipgym.bodies.imported.assembly import import_robot
from ipgym.bodies.imported.legs import foot_geoms
from ipgym.bodies.imported.loading import load_file
from ipgym.bodies.imported.source import SourceModel
from ipgym.measuring.feet import choose_feet
from tests.robots import FEET, real_robot, write_humanoid

GYMNASIUM = ["humanoid", "walker2d_v5", "ant", "half_cheetah"]
DM_CONTROL = [f"dm_control/{name}" for name in ("humanoid", "humanoid_CMU", "walker", "cheetah")]


def load(path):
    return mujoco.MjModel.from_xml_path(str(path))


def assert_same_anatomy(path):
    """Both are given the same names: the importer makes some up for parts that have none."""
    robot, source = import_robot(path), SourceModel(path, load_file(path))
    model, meter = source.model, ipgym.BalanceMeter(source.model)
    assert sorted(meter.feet) == sorted(leg.foot for leg in robot.legs)
    assert model.body(meter.body["trunk"]).name == robot.trunk

    tree = KinematicTree(model)
    geoms = dict(choose_feet(tree, None)[1])
    np.testing.assert_array_equal(tree.data.qpos, source.data.qpos)
    for leg in robot.legs:
        assert [geom for geom in geoms[leg.foot] if geom in source.friction] == foot_geoms(source, leg)
        assert meter.body["knee"][meter.feet.index(leg.foot)] == model.joint(leg.knee).bodyid[0]


@pytest.mark.parametrize("kind", KINDS)
def test_they_agree_on_the_built_in_robots(kind):
    assert_same_anatomy(ROOT / "envs_assets" / f"{kind}.xml")


@pytest.mark.parametrize("foot", FEET)
def test_they_agree_on_any_foot_in_a_keyframe_among_other_things(tmp_path, foot):
    assert_same_anatomy(write_humanoid(tmp_path, foot=foot, keyframe=True, turn=1.0))
    assert_same_anatomy(write_humanoid(tmp_path, foot=foot, scene=True))


@pytest.mark.thorough
@pytest.mark.parametrize("name", [*GYMNASIUM, *DM_CONTROL, *MENAGERIE])
def test_they_agree_on_real_robots(name):
    assert_same_anatomy(real_robot(name))


def dog(keyframes, written="0 0 -1"):
    """Four legs of two 0.2 m links with ball feet. As written they point along `written` from the hips."""
    end = " ".join(str(0.2 * float(value)) for value in written.split())
    link = f'<joint axis="0 1 0"/> <geom type="capsule" size=".01" fromto="0 0 0 {end}" contype="0"'
    legs = "".join(
        f"""<body pos="{x} {y} 0"> {link} conaffinity="0"/>
              <body pos="{end}"> {link} conaffinity="0"/> <geom name="{x},{y}" size=".02" pos="{end}"/>
            </body></body>"""
        for x in (0.5, -0.5)
        for y in (0.1, -0.1)
    )
    keys = "".join(
        f'<key name="{name}" qpos="0 0 .5 1 0 0 0 {angles}"/>' for name, angles in keyframes.items()
    )
    trunk = f'<body pos="0 0 .5"> <freejoint/> <geom type="box" size=".5 .1 .05"/> {legs} </body>'
    return mujoco.MjModel.from_xml_string(
        f"<mujoco><worldbody>{trunk}</worldbody><keyframe>{keys}</keyframe></mujoco>"
    )


def test_the_meter_finds_the_feet_of_a_robot_that_stands_only_in_its_keyframe():
    assert len(ipgym.BalanceMeter(dog({"home": "1.57 0 " * 4}, written="1 0 0")).feet) == 4
    with pytest.raises(ipgym.InputError, match="found no legs"):
        ipgym.BalanceMeter(dog({}, written="1 0 0"))


def test_the_meter_takes_the_com_height_from_the_standing_keyframe():
    straight, crouched = (
        ipgym.BalanceMeter(dog(keyframes)).body["com_height"]
        for keyframes in ({}, {"tall": "0 0 " * 4, "home": "1 -2 " * 4})
    )
    assert straight - crouched == pytest.approx(0.4 * (1 - np.cos(1)), abs=0.01)


def test_a_keyframe_with_a_raised_leg_does_not_cost_the_meter_a_foot():
    assert len(ipgym.BalanceMeter(dog({"wave": "1.5 0 " + "0 0 " * 3})).feet) == 4


def test_legs_are_found_when_the_trunks_origin_is_on_the_floor(tmp_path):
    path, body = write_humanoid(tmp_path), tmp_path / "body.xml"
    text = body.read_text().replace('pos="1 2 0.9"', 'pos="1 2 0"')
    text = text.replace("<freejoint/>", '<freejoint/><frame pos="0 0 0.86">')
    body.write_text(text.replace("</body>\n      </worldbody>", "</frame></body></worldbody>"))
    assert_same_anatomy(path)
    assert import_robot(path).leg_length == pytest.approx(0.76)


def stork(path, trunk_z, left_leg_length):
    """A biped whose right foot is on the floor, and whose mass is at the hips, 1 m above it."""
    legs = motors = ""
    for side, y, length in (("left", 0.1, left_leg_length), ("right", -0.1, 1)):
        link = f'axis="0 1 0"/> <geom size=".02" pos="0 0 {-length / 2}" mass=".01" name="{side}'
        legs += f"""<body pos="0 {y} {1 - trunk_z}"> <joint name="{side} hip" {link} thigh"/>
            <body pos="0 0 {-length / 2}"> <joint name="{side} knee" {link} foot"/> </body></body>"""
        motors += f'<motor joint="{side} hip"/> <motor joint="{side} knee"/>'
    trunk = f'<body pos="0 0 {trunk_z}"> <freejoint/> <geom size=".1" pos="0 0 {1 - trunk_z}" mass="30"/>'
    path.write_text(
        f"<mujoco><worldbody>{trunk}{legs}</body></worldbody><actuator>{motors}</actuator></mujoco>"
    )
    return path


def test_a_limb_is_a_leg_if_it_is_near_the_ground_for_the_trunks_height_not_the_coms(tmp_path):
    high_trunk = stork(tmp_path / "high.xml", trunk_z=1.5, left_leg_length=0.8)
    assert [leg.foot for leg in import_robot(high_trunk).legs] == ["left foot", "right foot"]
    assert_same_anatomy(high_trunk)
    with pytest.raises(ipgym.InputError, match="it has 1 legs"):
        import_robot(stork(tmp_path / "low.xml", trunk_z=0.6, left_leg_length=0.88))


@pytest.mark.thorough
def test_a_shin_that_ends_just_above_the_sole_is_not_the_foot():
    robot = import_robot(real_robot("dm_control/walker"))
    assert {(leg.foot, leg.ankle) for leg in robot.legs} == {
        (f"{side}_foot", (f"{side}_ankle",)) for side in ("left", "right")
    }


@pytest.mark.thorough
def test_a_calf_that_touches_beside_its_ball_foot_counts_in_the_foot_force():
    model, random = load(real_robot("spot")), np.random.default_rng(0)
    data, meter, balls = mujoco.MjData(model), ipgym.BalanceMeter(model), ["FL", "FR", "HL", "HR"]
    mujoco.mj_resetDataKeyframe(model, data, 0)
    balls_only, missed = ipgym.BalanceMeter(model, balls), []
    for _ in range(50):
        data.ctrl = model.key_ctrl[0] + random.normal(0, 0.1, model.nu)
        mujoco.mj_step(model, data, 10)
        lift = data.qfrc_constraint[2]
        assert meter.measure(data).foot_force[:, 2].sum() == pytest.approx(lift, abs=1e-6)
        missed.append(lift - balls_only.measure(data).foot_force[:, 2].sum())
    assert max(missed) > 0.1 * 9.81 * meter.body["mass"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "knee"), [("barkour", "knee_front_left"), ("dm_control/quadruped", "knee_front_left")]
)
def test_the_meters_knee_is_the_joint_that_the_makers_call_so(name, knee):
    model = load(real_robot(name))
    assert ipgym.BalanceMeter(model).body["knee"][0] == model.joint(knee).bodyid[0]
