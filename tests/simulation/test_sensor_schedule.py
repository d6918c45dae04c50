import mujoco
import numpy as np
import pytest

from ipgym.simulation import physics
from ipgym.simulation.physics import BatchPhysics, SinglePhysics

BOUNCING = """
<mujoco>
  <option timestep="0.005" integrator="{integrator}"/>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 1"/>
    <body pos="0 0 0.099">
      <joint name="lift" type="slide" axis="0 0 1"/>
      <geom name="ball" size="0.1"/>
      <site name="imu"/>
    </body>
  </worldbody>
  <actuator><motor joint="lift" nsample="3" delay="0.01"/></actuator>
  <sensor>
    <contact geom1="floor" geom2="ball" data="found force" reduce="netforce"/>
    <accelerometer site="imu"/>
    <accelerometer site="imu" nsample="4" delay="0.015"/>
  </sensor>
</mujoco>
"""
ALL = np.ones(1, bool)


def started(decimation, integrator="Euler"):
    model = mujoco.MjModel.from_xml_string(BOUNCING.format(integrator=integrator))
    pair = SinglePhysics(model), BatchPhysics(model, 1, 1, decimation)
    for each in pair:
        each.clear(ALL)
        each.forward(ALL)
    return pair


def assert_same_course(single, batch, decimation):
    for force in np.random.default_rng(0).uniform(-60, 30, 30):
        np.testing.assert_array_equal(batch.readings.sensordata, single.readings.sensordata)
        np.testing.assert_array_equal(batch.get_state(), single.get_state())
        for each in (single, batch):
            each.ctrl[:] = force
            each.step(decimation, ALL)


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicitfast"])
@pytest.mark.parametrize("decimation", [1, 2, 5])
def test_a_batch_reads_what_a_plain_loop_does_after_each_action(decimation, integrator):
    assert_same_course(*started(decimation, integrator), decimation)


def test_envs_that_share_an_mjdata_read_only_their_own_forces():
    model, random = (
        mujoco.MjModel.from_xml_string(BOUNCING.format(integrator="Euler")),
        np.random.default_rng(0),
    )
    singles, batch = [started(5)[0] for _ in range(3)], BatchPhysics(model, 3, 1, 5)
    batch.forward(np.ones(3, bool))
    for _ in range(30):
        env_mask, batch.ctrl[:] = random.random(3) < 0.7, random.uniform(-60, 30, batch.ctrl.shape)
        batch.step(5, env_mask)
        batch.update_constants(~env_mask)
        for env, single in enumerate(singles):
            if env_mask[env]:
                single.ctrl[:] = batch.ctrl[env]
                single.step(5, ALL)
            for name in ("sensordata", "qfrc_actuator", "cvel"):
                np.testing.assert_array_equal(batch.bind(name)[env], single.bind(name)[0])


def test_sensors_are_computed_only_in_an_actions_last_step():
    single, batch = started(4)
    for each in (single, batch):
        each.ctrl[:] = -50
        each.step(4, ALL)
    is_fresh = []
    for _ in range(12):
        for each in (single, batch):
            each.step(1, ALL)
        is_fresh.append(batch.readings.sensordata[0, 3] == single.readings.sensordata[0, 3])
    assert is_fresh == [False, False, False, True] * 3


def test_the_schedule_follows_a_state_from_any_time():
    single, batch = started(4)
    single.step(7, ALL)
    state = single.get_state()
    for each in (single, batch):
        each.set_state(state)
    assert_same_course(single, batch, 4)


def test_the_schedule_outlasts_the_rounding_of_a_large_time(monkeypatch):
    monkeypatch.setattr(physics, "_RESCHEDULE_PERIOD", 3)
    single, batch = started(4)
    state = single.get_state()
    state[0, 0] = 2.0**41  # Rounding then shifts the sampling by a tenth of a step in each action.
    for each in (single, batch):
        each.set_state(state)
    assert_same_course(single, batch, 4)
