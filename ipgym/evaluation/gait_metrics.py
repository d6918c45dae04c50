"""Gait metrics, kept as running totals. The means over any span are the difference of two sets of totals."""

import dataclasses
import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box, columns, record_type
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import subtract, vector, wrap_angle
from ipgym.envs.robot_simulation import RobotSimulation

GAIT_TOTALS = record_type(
    {
        "time": (),
        "travel": (2,),  # the integral of the CoM velocity in the heading frame
        "commanded": (2,),  # the integral of the commanded velocity
        "heading": (),  # the yaw, unwrapped
        "heading_error": (),
        "tilt": (),
        "landings": (),  # touchdowns after a swing
        "contacts": (),  # all new contacts, with bounces and scuffs
        "work": (),
        "effort": (),
        "air_time": (),  # summed over the feet
        "flight_time": (),
        "stance_knee": (),
        "slip": (),
        "swing_height": (),
        "width": (),
    }
)
"""Integrals over time, or counts. `gait_means` turns them into the fields of `GaitMeans`."""


@dataclasses.dataclass(frozen=True)
class GaitMeans:
    """Means over a span of time, with one value for each env.

    Attributes:
        velocity: Of the CoM, forward and leftward in the heading frame, in m/s.
        speed_error: The length of the mean velocity minus the mean command, in m/s.
        turn_rate: In rad/s, positive to the left.
        heading_error: Its absolute value, in rad.
        tilt: The trunk's angle from the vertical, in rad.
        step_rate: Touchdowns after a swing, per second.
        scuff_rate: Other new contacts per second: bounces and scuffs.
        power: The joints' absolute mechanical power, in W.
        effort: The mean square of the torques, as fractions of their limits.
        flight: The fraction of the time with no foot in contact.
        stance_knee: The knee angle of the most loaded leg, in rad.
        slip: How fast the feet slide at their centres of pressure, weighted by their loads, in m/s.
        swing_height: The height of the middle of a sole that is in the air, in m.
        width: The sideways distance between the first two feet, in m.
    """

    velocity: Array
    speed_error: Array
    turn_rate: Array
    heading_error: Array
    tilt: Array
    step_rate: Array
    scuff_rate: Array
    power: Array
    effort: Array
    flight: Array
    stance_knee: Array
    slip: Array
    swing_height: Array
    width: Array


class GaitMetrics:
    """Accumulates `totals`, a `GAIT_TOTALS` record for each env. Make one after the reset."""

    def __init__(self, sim: RobotSimulation) -> None:
        self._sim, self._robot = sim, box(sim.constants)
        self._was_loaded = np.ones((sim.num_envs, len(sim.robot.legs)), bool)
        self.totals = np.zeros(sim.num_envs, GAIT_TOTALS)
        self.robot_weights = sim.states["mass_factor"] * sim.robot.mass * sim.robot.gravity
        """Each env's robot's weight, in N."""

    def add(self, env_mask: Array) -> None:
        """Add the step that these envs have just taken."""
        _add(self._sim.states, self._robot, self._sim.dt, self._was_loaded, self.totals, env_mask)

    def copy_env(self, source: int, targets: Array) -> None:
        """Give the envs `targets` the past of the env `source`."""
        for array in (self.totals, self._was_loaded):
            array[targets] = array[source]


def gait_means(start: Array, end: Array) -> GaitMeans:
    """The means between an earlier and a later copy of `GaitMetrics.totals`."""
    span = (columns(end) - columns(start)).view(GAIT_TOTALS).ravel()
    time = np.maximum(span["time"], 1e-9)
    plain_means = ("heading_error", "tilt", "effort", "stance_knee", "slip", "width")
    return GaitMeans(
        **{name: span[name] / time for name in plain_means},
        velocity=span["travel"] / time[:, None],
        speed_error=np.linalg.norm(span["travel"] - span["commanded"], axis=1) / time,
        turn_rate=span["heading"] / time,
        step_rate=span["landings"] / time,
        scuff_rate=(span["contacts"] - span["landings"]) / time,
        power=span["work"] / time,
        flight=span["flight_time"] / time,
        swing_height=span["swing_height"] / np.maximum(span["air_time"], 1e-9),
    )


@kernel
def _add(states: Array, boxed: Boxed, dt: float, was_loaded: Array, totals: Array, env_mask: Array) -> None:
    robot = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state, total = states[i], totals[i]
        total.time += dt
        velocity = to_heading_frame(state.facing, vector(state.com_velocity))
        for axis in range(2):
            total.travel[axis] += velocity[axis] * dt
            total.commanded[axis] += state.command[axis] * dt
        total.heading += wrap_angle(state.trunk_angles[2] - total.heading)
        total.heading_error += abs(state.heading_error) * dt
        total.tilt += math.acos(math.cos(state.trunk_angles[0]) * math.cos(state.trunk_angles[1])) * dt
        total.stance_knee += abs(state.joint_angles[robot.knees[state.stance_foot]]) * dt
        for joint, torque in enumerate(state.joint_torques):
            total.work += abs(torque * state.joint_rates[joint]) * dt
            total.effort += (torque / robot.torque_limits[joint]) ** 2 * dt / len(state.joint_torques)
        _add_feet(state, robot, dt, was_loaded[i], total)


@kernel
def _add_feet(state: Record, robot: Record, dt: float, was_loaded: Array, total: Record) -> None:
    num_loaded, weight = 0, state.mass_factor * robot.mass * robot.gravity
    for foot in range(len(was_loaded)):
        is_loaded = state.foot_contact[foot] > 0
        num_loaded += is_loaded
        total.landings += state.touchdown[foot]
        total.contacts += is_loaded and not was_loaded[foot]
        total.slip += state.foot_slip[foot] * state.foot_force[foot, 2] / weight * dt
        if not is_loaded:
            total.swing_height += (state.foot_position[foot, 2] - state.foot_ground[foot]) * dt
        was_loaded[foot] = is_loaded
    total.air_time += (len(was_loaded) - num_loaded) * dt
    total.flight_time += (num_loaded == 0) * dt
    gap = subtract(vector(state.foot_position[0]), vector(state.foot_position[1]))
    total.width += abs(to_heading_frame(state.facing, gap)[1]) * dt
