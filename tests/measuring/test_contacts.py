"""One rigid body on its feet, where statics says what the answer is."""

import mujoco
import numpy as np
import pytest
from scipy.spatial import ConvexHull

import ipgym
from benchmarks.measuring import plain_zmp

FEET = {
    "box": '<geom type="box" size=".1 .05 .02" pos="0 0 .02"/>',
    "capsule": '<geom type="capsule" size=".02" fromto="-.1 0 .02 .1 0 .02"/>',
    "spheres": '<geom size=".02" pos="-.1 0 .02"/> <geom size=".02" pos=".1 0 .02"/>',
    "cylinder": '<geom type="cylinder" size=".1 .02" pos="0 0 .02"/>',
    "mesh": '<geom type="mesh" mesh="wedge"/>',
}
GROUNDS = {
    "plane": '<geom type="plane" size="1 1 1"/>',
    "box": '<geom type="box" size="2 2 .5" pos="0 0 -.5"/>',
    "field": '<geom type="hfield" hfield="flat" pos="0 0 0"/>',
    "mesh": '<geom type="mesh" mesh="slab"/>',
}
WEIGHT = 12 * 9.81


def stool(foot="box", ground=GROUNDS["plane"], option="", default="", height=0.0, steps=400):
    """12 kg on two feet, with its centre of mass at (0.02, 0.03, 0.25) in its own frame."""
    model = mujoco.MjModel.from_xml_string(f"""
    <mujoco>
      <compiler inertiafromgeom="false"/> <option {option}/> <default><geom {default}/></default>
      <asset>
        <mesh name="wedge" vertex="-.1 -.05 0  .1 -.05 0  .1 .05 0  -.1 .05 0  0 -.03 .05  0 .03 .05"/>
        <mesh name="slab" vertex="-2 -2 0  2 -2 0  2 2 0  -2 2 0  0 0 -1"/>
        <hfield name="flat" nrow="9" ncol="9" size="1 1 .1 .1"/>
      </asset>
      <worldbody>
        <body name="stool" pos="0 0 {height}">
          <freejoint/> <inertial pos=".02 .03 .25" mass="12" diaginertia=".3 .3 .3"/>
          <geom name="seat" type="box" size=".1 .1 .02" pos="0 0 .4"/>
          <body name="left" pos="0 .15 0">{FEET[foot]}</body>
          <body name="right" pos="0 -.15 0">{FEET[foot]}</body>
        </body>
        {ground}
      </worldbody>
    </mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    if steps:
        mujoco.mj_step(model, data, steps)
    return model, data


def loose(geom, pos, mass=1):
    inertial = f'<inertial pos="0 0 0" mass="{mass}" diaginertia="{f"{mass / 20} " * 3}"/>'
    return f'<body pos="{pos}"> <freejoint/> {inertial} <geom {geom}/> </body>'


def measure(model, data):
    return ipgym.BalanceMeter(model, ["left", "right"]).measure(data)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("foot", FEET)
@pytest.mark.thorough
def test_at_rest_the_ground_carries_the_weight_under_the_mass(foot, ground):
    """On average, because some pairs of shapes never stop rocking."""
    model, data = stool(foot, GROUNDS[ground])
    meter, balances = ipgym.BalanceMeter(model, ["left", "right"]), []
    for _ in range(300):
        mujoco.mj_step(model, data)
        balances.append(meter.measure(data))
    forces, zmps, coms = (
        np.array([vars(b)[name] for b in balances]) for name in ("foot_force", "zmp", "com")
    )
    np.testing.assert_allclose(forces.sum(axis=1).mean(axis=0) / WEIGHT, (0, 0, 1), atol=0.01)
    offset = np.average(zmps - coms, axis=0, weights=forces[..., 2].sum(axis=1))
    np.testing.assert_allclose(offset, (0, 0, -0.25), atol=1e-3)
    assert forces[:, 0, 2].mean() > forces[:, 1, 2].mean()

    last = balances[-1]
    np.testing.assert_allclose(last.zmp, plain_zmp(model, data), atol=1e-9)
    assert last.foot_cop[0, 1] > 0.04 > -0.04 > last.foot_cop[1, 1]
    area = ConvexHull(last.support_polygon[: last.support_size]).volume
    assert area == pytest.approx(ConvexHull(data.contact.pos[:, :2]).volume, rel=0.02)


def test_the_cases_above_hold_both_orders_of_geoms():
    orders = {int(stool("spheres", GROUNDS[ground])[1].contact.geom[0].argmin()) for ground in GROUNDS}
    assert orders == {0, 1}


@pytest.mark.parametrize("ground", ["plane", "box"])
@pytest.mark.parametrize("condim", [1, 3, 4, 6])
@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
def test_the_zmp_is_that_of_the_wrench_that_the_solver_applies(cone, condim, ground):
    default = f'condim="{condim}" friction="1 .05 .05"'
    model, data = stool("spheres", GROUNDS[ground], f'cone="{cone}"', default)
    data.qvel[:] = (0.2, 0.1, -0.1, 0.2, 0.3, 1)
    mujoco.mj_forward(model, data)
    balance = measure(model, data)
    force, torque = data.qfrc_constraint[:3], data.xmat[1].reshape(3, 3) @ data.qfrc_constraint[3:]
    np.testing.assert_allclose(balance.foot_force.sum(axis=0), force, atol=1e-9)
    np.testing.assert_allclose((torque + np.cross(data.xpos[1] - balance.zmp, force))[:2], 0, atol=1e-9)
    assert force[2] > WEIGHT / 2


@pytest.mark.parametrize(("default", "speed"), [('gap=".05"', 0), ('margin=".01"', 2)])
def test_a_contact_with_no_touch_and_no_force_is_no_support(default, speed):
    model, data = stool(default=default, height=0.009, steps=0)
    data.qvel[2] = speed
    mujoco.mj_forward(model, data)
    balance = measure(model, data)
    assert data.ncon == 8
    assert (balance.zmp_valid, balance.support_size, balance.foot_contact.any()) == (False, 0, False)


def test_a_force_across_the_margin_is_support():
    model, data = stool(default='margin=".01"')
    assert (data.contact.dist > 0).all()
    assert measure(model, data).support_size >= 4


def test_a_loose_box_under_the_feet_is_ground_and_not_part_of_the_robot():
    crate = loose('type="box" size=".4 .4 .1"', "0 0 .1", mass=20)
    balance = measure(*stool(ground=GROUNDS["plane"] + crate, height=0.2))
    np.testing.assert_allclose([balance.com, balance.zmp], [(0.02, 0.03, 0.45), (0.02, 0.03, 0.2)], atol=2e-3)
    assert balance.foot_force[:, 2].sum() == pytest.approx(WEIGHT, rel=1e-3)


def test_a_carried_load_is_not_ground_but_presses_the_feet():
    parcel = loose('type="box" size=".02 .02 .02"', "-.06 .03 .44", mass=4)
    balance = measure(*stool(ground=GROUNDS["plane"] + parcel))
    np.testing.assert_allclose([balance.com, balance.zmp], [(0.02, 0.03, 0.25), (0, 0.03, 0)], atol=2e-3)


def test_a_kicked_ball_is_not_ground():
    model, data = stool(ground=loose('size=".1"', ".19 .15 .02"), steps=0)
    assert data.efc_force.sum() > 1
    balance = measure(model, data)
    assert (balance.zmp_valid, balance.support_size, balance.foot_force.any()) == (False, 0, False)


def test_a_foot_that_presses_on_the_other_is_no_support():
    model = mujoco.MjModel.from_xml_string("""<mujoco><worldbody><body pos="0 0 1">
        <freejoint/> <geom size=".1"/>
        <body name="left" pos="0 0 -.5"> <joint type="slide"/> <geom size=".1"/> </body>
        <body name="right" pos="0 0 -.68"> <joint type="slide"/> <geom size=".1"/> </body>
    </body></worldbody></mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    balance = measure(model, data)
    assert data.efc_force.sum() > 1
    assert (balance.zmp_valid, balance.support_size, balance.foot_force.any()) == (False, 0, False)


def test_any_part_on_the_ground_counts_in_the_zmp_but_only_feet_in_the_polygon():
    model, data = stool(steps=0)
    data.qpos[2:7] = (0.42, 0, 1, 0, 0)
    mujoco.mj_step(model, data, 400)
    balance = measure(model, data)
    np.testing.assert_allclose(balance.zmp, (0.02, -0.03, 0), atol=1e-3)
    assert (balance.zmp_valid, balance.support_size, balance.foot_force.any()) == (True, 0, False)


@pytest.mark.parametrize("ground", ["plane", "box"])
def test_a_body_that_rides_a_treadmill_needs_no_step(ground):
    belt = GROUNDS[ground].replace("/>", ' surfacevel=".3 .1 0 0 0 0"/>')
    balance = measure(*stool("spheres", belt, steps=800))
    np.testing.assert_allclose(balance.com_velocity, (0.3, 0.1, 0), atol=2e-3)
    np.testing.assert_allclose(balance.capture_point, balance.com[:2], atol=1e-3)


@pytest.mark.parametrize(
    ("ground", "level"),
    [
        *((f'<frame pos="0 0 .3">{ground}</frame>', 0.3) for ground in GROUNDS.values()),
        ('<geom type="plane" size="1 1 1" pos="50 0 -.2" rgba="0 0 0 0"/>', -0.2),
        ('<geom type="plane" size="1 1 1" pos="1.02 0 0" zaxis="1 0 2"/>', 0.5),
        (GROUNDS["plane"] + '<geom size=".4" contype="0" conaffinity="0"/> <geom size=".4" pos="0 0 3"/>', 0),
        ("", 1 - 0.0026),
    ],
)
def test_in_flight_the_zmp_is_on_the_ground_under_the_mass(ground, level):
    model, data = stool(ground=ground, height=1, steps=0)
    data.qvel[0] = 1
    balance = measure(model, data)
    assert not balance.zmp_valid
    np.testing.assert_allclose(balance.zmp, (0.02, 0.03, level), atol=1e-4)
    assert balance.capture_point[0] == pytest.approx(0.02 + np.sqrt((1.25 - level) / 9.81), abs=1e-4)
    assert all(np.isfinite(value).all() for value in vars(balance).values())


def test_hundreds_of_contacts_are_thinned_to_a_polygon_that_fits(monkeypatch):
    turns = np.random.default_rng(0).permutation(120) * 2 * np.pi / 120
    studs = "".join(f'<geom size=".01" pos="{0.1 * np.cos(a)} {0.1 * np.sin(a)} .01"/>' for a in turns)
    monkeypatch.setitem(FEET, "studs", studs)
    model, data = stool("studs", height=-1e-4, steps=0)
    balance = measure(model, data)
    assert (data.ncon, balance.support_size) == (240, 16)
    share = ConvexHull(balance.support_polygon).volume / ConvexHull(data.contact.pos[:, :2]).volume
    assert 0.97 < share < 1
