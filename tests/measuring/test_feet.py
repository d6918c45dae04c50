import re

import mujoco
import numpy as np
import pytest

import ipgym
from tests.robots import real_robot

FREE = "<freejoint/>"


def walker(name="a", x=0, root=FREE, frame="", solid=""):
    """Two legs with heels and toes, and an arm. Only its bodies have names."""
    legs = "".join(
        f"""<body name="{name}_{side}_thigh" pos="0 {y} 0"> <joint axis="0 1 0"/>
          <geom type="capsule" size=".03" fromto="0 0 0 0 0 -.4"/>
          <body pos="0 0 -.4"> <joint axis="0 1 0"/> <geom type="capsule" size=".03" fromto="0 0 0 0 0 -.3"/>
            <body name="{name}_{side}_heel" pos="0 0 -.38"> <joint axis="0 1 0"/>
              <geom type="box" size=".08 .04 .02" {solid}/>
              <body name="{name}_{side}_tip" pos=".12 0 0"> <joint axis="0 1 0"/>
                <geom type="box" size=".03 .04 .02" {solid}/>
        </body></body></body></body>"""
        for side, y in (("left", 0.1), ("right", -0.1))
    )
    arm = '<body pos="0 .25 .3"> <joint/> <geom type="capsule" size=".02" fromto="0 0 0 0 0 -.4"/> </body>'
    trunk = f'{root} <geom size=".15" pos="0 0 .2"/> {legs} {arm}'
    return f'<body name="{name}" pos="{x} 0 .799" {frame}> {trunk} </body>'


def scene(*bodies):
    floor = '<geom name="floor" type="plane" size="1 1 1"/>'
    return mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{floor}{''.join(bodies)}</worldbody></mujoco>")


def measured(model, feet=None, velocity=()):
    data = mujoco.MjData(model)
    data.qvel[: len(velocity)] = velocity
    mujoco.mj_forward(model, data)
    return ipgym.BalanceMeter(model, feet).measure(data)


@pytest.mark.parametrize(
    ("robot", "feet"),
    [
        ("humanoid", "right_foot left_foot"),
        ("walker2d_v5", "foot_geom foot_left_geom"),
        ("ant", "left_ankle_geom right_ankle_geom third_ankle_geom fourth_ankle_geom"),
        ("hopper", "foot_geom"),
        ("half_cheetah", "bfoot ffoot"),
        ("dm_control/hopper", "foot"),
        ("dm_control/humanoid_CMU", "ltoes rtoes"),
        ("dm_control/quadruped", "toe_front_left toe_front_right toe_back_right toe_back_left"),
        ("g1", "left_ankle_roll_link right_ankle_roll_link"),
        ("h1", "left_ankle_link right_ankle_link"),
        ("go1", "FR_calf FL_calf RR_calf RL_calf"),
    ],
)
@pytest.mark.thorough
def test_the_feet_of_real_robots_are_found(robot, feet):
    model = mujoco.MjModel.from_xml_path(str(real_robot(robot)))
    assert ipgym.BalanceMeter(model).feet == tuple(feet.split())


def test_a_robot_that_is_written_lying_down_has_its_feet_found_by_name():
    model = mujoco.MjModel.from_xml_path(str(real_robot("humanoidstandup")))
    assert ipgym.BalanceMeter(model).feet == ("right_foot", "left_foot")


def test_a_heel_and_its_toe_are_one_foot_and_a_ball_is_no_robot():
    model = scene('<body pos="2 0 .1"> <freejoint/> <geom size=".1"/> </body>', walker())
    assert ipgym.BalanceMeter(model).feet == ("a_left_heel", "a_right_heel")
    polygon = measured(model).support_polygon
    np.testing.assert_allclose([polygon.min(axis=0), polygon.max(axis=0)], [(-0.08, -0.14), (0.15, 0.14)])


def test_feet_are_bodies_geom_ids_or_lists_and_keep_the_order_given():
    model = scene(walker())
    heel, tip = (int(model.body(f"a_right_{part}").geomadr[0]) for part in ("heel", "tip"))
    found, given = measured(model), measured(model, [[heel, tip], "a_left_heel"])
    np.testing.assert_allclose(given.foot_cop, found.foot_cop[::-1])
    assert given.foot_cop[0, 1] < 0 < given.foot_force[0, 2]


def test_of_two_robots_the_one_whose_feet_are_named_is_measured():
    model = scene(walker("a"), walker("b", x=3))
    balance = measured(model, ["b_left_heel", "b_right_heel"])
    np.testing.assert_allclose([balance.com[0], balance.zmp[0]], 3, atol=0.1)
    with pytest.raises(ipgym.InputError, match="on different robots: name those of one"):
        ipgym.BalanceMeter(model)


def test_feet_that_collide_only_through_pairs_are_found():
    spec = mujoco.MjSpec.from_string(f"<mujoco><worldbody>{walker()}</worldbody></mujoco>")
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(1, 1, 1))
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = 0
    for side in ("left", "right"):
        spec.body(f"a_{side}_heel").geoms[0].name = side
        spec.add_pair(geomname1="floor", geomname2=side)
    model = spec.compile()
    assert ipgym.BalanceMeter(model).feet == ("left", "right")
    assert measured(model).foot_contact.all()


def test_a_planar_root_may_be_a_chain_of_bodies_on_a_fixed_mount():
    carriage = '<joint type="slide" axis="{}"/> <inertial pos="0 0 1" mass=".001" diaginertia="1 1 1"/>'
    inner = walker(root='<joint axis="0 1 0"/>')
    mount = '<body> <geom size="1" pos="9 9 9"/>'
    model = scene(
        f"{mount}<body>{carriage.format('1 0 0')}<body>{carriage.format('0 0 1')}{inner}", "</body>" * 3
    )
    balance, free = measured(model, velocity=[0.5]), measured(scene(walker()), velocity=[0.5])
    np.testing.assert_allclose(balance.capture_point, free.capture_point, atol=1e-4)
    assert balance.zmp_margin == pytest.approx(min(balance.zmp[0] + 0.08, 0.15 - balance.zmp[0]))


def test_the_heading_is_the_trunks_however_the_robot_is_placed():
    ahead = measured(scene(walker()), velocity=[1, 0])
    turned = measured(scene(walker(frame='euler="0 0 90"')), velocity=[0, 1])
    assert ahead.orbital_energy[0] == pytest.approx(0.5, abs=0.02)
    assert turned.orbital_energy[0] == pytest.approx(ahead.orbital_energy[0])


@pytest.mark.parametrize(
    ("feet", "message"),
    [
        (["a_left_hele"], "did you mean 'a_left_heel'?"),
        ([""], "unknown body or geom ''"),
        ("a_left_heel", "feet must be a list"),
        ([], "feet must be a list"),
        ([None], "a geom's id"),
        ([99], "from 0 to 10; got 99"),
        (["floor"], "'floor' is not on a robot that can fall"),
        (["a_left_heel", "a_left_tip"], "share a geom"),
        (["a_left_heel"] * 17, "at most 16 feet"),
    ],
)
def test_bad_feet_are_refused_with_the_cause(feet, message):
    with pytest.raises(ipgym.InputError, match=re.escape(message)):
        ipgym.BalanceMeter(scene(walker()), feet)


@pytest.mark.parametrize(
    ("body", "feet", "message"),
    [
        (walker(root=""), None, "nothing in it can fall"),
        (walker(root=""), ["a_left_heel"], "<freejoint/>"),
        (walker(solid='contype="0" conaffinity="0"'), ["a_left_heel"], "cannot touch anything"),
        ('<body name="ball"> <freejoint/> <geom size=".1"/> </body>', None, "found no legs under 'ball'"),
    ],
    ids=["fixed", "fixed with feet", "ghost", "ball"],
)
def test_a_model_that_cannot_stand_is_refused_with_the_cause(body, feet, message):
    with pytest.raises(ipgym.InputError, match=message):
        ipgym.BalanceMeter(scene(body), feet)
