"""Running totals of how bodies move. The gait over any span is the difference of two tallies."""

import dataclasses
import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box, columns, record_type
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import subtract, vector
from ipgym.envs.robot_simulation import RobotSimulation

GAIT_TOTALS = record_type(
    {
        "time": (),
        "travel": (2,),
        "commanded": (2,),
        "heading_error": (),
        "tilt": (),
        "landings": (),
        "touches": (),
        "work": (),
        "effort": (),
        "free_time": (),
        "flight_time": (),
        "stance_knee": (),
        "slip": (),
        "swing_height": (),
        "width": (),
    }
)
"""Integrals over time, or counts. `Gait` turns them into means."""


@dataclasses.dataclass(frozen=True)
class Gait:
    """Means over a span, one for each body."""

    velocity: Array
    """Of the centre of mass, forward and leftward in the heading frame."""
    speed_error: Array
    """The length of the mean velocity less the mean command."""
    heading_error: Array
    tilt: Array
    """The trunk's angle from the vertical."""
    step_rate: Array
    """Landings after a swing, per second."""
    scuff_rate: Array
    """Other landings per second: bounces and scuffs."""
    power: Array
    """The joints' absolute mechanical power, W."""
    effort: Array
    """The mean square of the torques, as shares of their limits."""
    flight: Array
    """The share of time with no loaded foot."""
    stance_knee: Array
    """The bend of the most loaded leg's knee."""
    slip: Array
    """How fast a foot slides at its centre of pressure, weighted by its load."""
    swing_height: Array
    """The height of the middle of a free sole."""
    width: Array
    """The sideways distance between the first two feet."""


class GaitMetrics:
    def __init__(self, sim: RobotSimulation) -> None:
        self._sim, self._body = sim, box(sim.constants)
        self._was_loaded = np.ones((sim.num_envs, len(sim.robot.legs)), bool)
        self.totals = np.zeros(sim.num_envs, GAIT_TOTALS)

    def add(self, env_mask: Array) -> None:
        """Count the action that these rows have just taken."""
        sim = self._sim
        _add(sim.states, self._body, sim.dt, self._was_loaded, self.totals, env_mask)


def gait_between(start: Array, end: Array) -> Gait:
    span = (columns(end) - columns(start)).view(GAIT_TOTALS).ravel()
    time = np.maximum(span["time"], 1e-9)
    free_time = np.maximum(span["free_time"], 1e-9)
    return Gait(
        velocity=span["travel"] / time[:, None],
        speed_error=np.linalg.norm(span["travel"] - span["commanded"], axis=1) / time,
        heading_error=span["heading_error"] / time,
        tilt=span["tilt"] / time,
        step_rate=span["landings"] / time,
        scuff_rate=(span["touches"] - span["landings"]) / time,
        power=span["work"] / time,
        effort=span["effort"] / time,
        flight=span["flight_time"] / time,
        stance_knee=span["stance_knee"] / time,
        slip=span["slip"] / time,
        swing_height=span["swing_height"] / free_time,
        width=span["width"] / time,
    )


@kernel
def _add(states: Array, boxed: Boxed, dt: float, was_loaded: Array, totals: Array, env_mask: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state, total = states[i], totals[i]
        total.time += dt
        velocity = to_heading_frame(state.facing, vector(state.com_velocity))
        for axis in range(2):
            total.travel[axis] += velocity[axis] * dt
            total.commanded[axis] += state.command[axis] * dt
        total.heading_error += abs(state.heading_error) * dt
        total.tilt += math.acos(math.cos(state.trunk_angles[0]) * math.cos(state.trunk_angles[1])) * dt
        total.stance_knee += abs(state.joint_angles[body.knees[state.stance_foot]]) * dt
        for joint in range(len(state.joint_torques)):
            total.work += abs(state.joint_torques[joint] * state.joint_rates[joint]) * dt
            total.effort += (
                (state.joint_torques[joint] / body.torque_limits[joint]) ** 2 * dt / len(state.joint_torques)
            )
        _add_feet(state, body, dt, was_loaded[i], total)


@kernel
def _add_feet(state: Record, body: Record, dt: float, was_loaded: Array, total: Record) -> None:
    loaded, weight = 0, state.mass_factor * body.mass * body.gravity
    for foot in range(len(was_loaded)):
        is_loaded = state.foot_contact[foot] > 0
        loaded += is_loaded
        total.landings += state.touchdown[foot]
        total.touches += is_loaded and not was_loaded[foot]
        total.slip += state.foot_slip[foot] * state.foot_force[foot, 2] / weight * dt
        if not is_loaded:
            total.swing_height += (state.foot_position[foot, 2] - state.foot_ground[foot]) * dt
        was_loaded[foot] = is_loaded
    total.free_time += (len(was_loaded) - loaded) * dt
    total.flight_time += (loaded == 0) * dt
    gap = subtract(vector(state.foot_position[0]), vector(state.foot_position[1]))
    total.width += abs(to_heading_frame(state.facing, gap)[1]) * dt
