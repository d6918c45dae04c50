"""`coros` in an env that gives footholds: the places where the next three steps must land.

The footholds set a target for the capture point (the DCM) at the next touchdown. The virtual force steers it
there, and the step is timed for it. The further it will still miss, the more the controller falls back on
the plain walk's foot placement, which ignores the footholds.

Horizontal points are complex numbers here: forward + i leftward, relative to the stance ankle, in m.
"""

import math

from ipgym.balance.pendulum import natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.vectors import Vector, assign, clamp, deadband, lerp
from ipgym.policies.parameters import Parameter

from ...common.arms import SwingingArms
from ...common.model import ankle_position, com_with_hand_load, side_sign
from ..controller import Coros, HumanoidCoros, control_legs, update_state_and_gait
from ..foot_placement import pendulum_foot_placement, pendulum_height, step_rate_factor, swing_foot_yaw
from ..ground import estimate_ground_height
from ..motion_generator import blend_style
from ..parameters import PARAMETERS
from ..stance import limit_virtual_force, set_stance_leg_targets, shift_weight, velocity_tuning_force
from ..swing import set_swing_leg_targets, solve_swing_ik, start_step, swing_trajectory

FOOTHOLD_PARAMETERS = {
    "pivot_ahead": Parameter(-0.05, 0.08, "m", "the unforced pendulum's pivot, ahead of the ankle"),
    "pivot_inward": Parameter(-0.04, 0.04, "m", "the unforced pendulum's pivot, inward of the ankle"),
    "pendulum_rate": Parameter(0.7, 1.2, "", "its frequency, over that of a point mass at the CoM's height"),
    "aim_gain": Parameter(0.5, 3.0, "", "gain on the virtual force that would cancel the DCM error"),
    "lateral_aim_gain": Parameter(0.5, 3.0, "", "aim_gain, sideways"),
    "timing_gain": Parameter(0.0, 8.0, "1/m", "rise in step rate per metre of forward DCM error"),
    "lateral_timing_gain": Parameter(0.0, 10.0, "1/m", "rise in step rate per metre of outward DCM error"),
    "most_delay": Parameter(0.0, 0.5, "", "limit on the fall in step rate"),
    "slack_length": Parameter(0.03, 0.3, "m", "forward DCM error beyond which the foot leaves its foothold"),
    "slack_width": Parameter(0.02, 0.2, "m", "slack_length, sideways"),
    "dodge_gain": Parameter(0.0, 1.5, "", "share of the DCM error beyond the slack by which the foot moves"),
    "giving_up": Parameter(0.03, 0.4, "m", "DCM error beyond the slack at which the foothold is ignored"),
    "overreach": Parameter(-0.15, 0.1, "", "how far past the foothold the foot aims, over its stride"),
    "aim_ahead": Parameter(-0.05, 0.05, "m", "how far ahead of the foothold the foot aims"),
    "aim_outward": Parameter(-0.04, 0.04, "m", "how far outside the foothold the foot aims"),
}


class FootholdCoros(Coros):
    """`coros` that lands on the footholds in its observation."""

    name = "coros_footholds"
    required_terms = ("footholds", "foothold_side", *Coros.required_terms)
    table = FOOTHOLD_PARAMETERS | PARAMETERS  # Its own go first, for the reason in `struct`.

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        self.run_kernel(_control, [self._model], obs, memories, all_params, self._styles_for(obs), targets)


class HumanoidFootholdCoros(SwingingArms, FootholdCoros):
    """The same on the humanoid, with arm swing."""

    memory_type = HumanoidCoros.memory_type


@kernel(nogil=True)
def _control(
    boxed_model: Boxed, obs: Array, memories: Array, all_params: Array, styles: Array, targets: Array
) -> None:
    model = boxed_model[()]
    for i in range(len(obs)):
        blend_style(model, obs[i], memories[i], styles[i % len(styles)])
        _control_env(model, obs[i], memories[i], all_params[i % len(all_params)])
        assign(targets[i], model.pd_targets)


@kernel
def _control_env(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Shift the weight before the first step, then step onto each foothold with the foot that it is for."""
    was_standing, side = not memory.is_stepping, obs.foothold_side[0]
    update_state_and_gait(model, obs, memory, params)
    if was_standing and side != 0:
        if shift_weight(model, obs, memory, params, side):
            return
        start_step(model, memory, int(side < 0))
    if not memory.is_stepping or side != side_sign(memory.swing):  # There is no foothold for this foot.
        control_legs(model, obs, memory, params)
        return

    durations = (memory.plan.duration, memory.plan.duration, memory.plan.duration)
    landing, yaw, virtual_force = track_footholds(model, obs, memory, params, obs.footholds, durations)
    estimate_ground_height(model, obs, memory)
    ankle, pitch = swing_trajectory(model, obs, memory, params, landing)
    solve_swing_ik(model, memory, ankle, pitch, yaw)
    set_swing_leg_targets(model, obs, memory, params)
    set_stance_leg_targets(model, obs, memory, params, virtual_force)


@kernel
def track_footholds(
    model: Record, obs: Record, memory: Record, params: Record, footholds: Array, durations: Vector
) -> tuple[Vector, float, Vector]:
    """Advance the phase, and return the swing ankle's landing, the foot's yaw and the virtual force.

    `footholds` holds (forward, left, yaw) three times, and `durations` the single-support time on each, in s.
    """
    side = side_sign(memory.swing)
    error, force = _predict_dcm_error(model, obs, memory, params, footholds, durations)
    excess = complex(deadband(error.real, params.slack_length), deadband(error.imag, params.slack_width))
    fallback = min(abs(excess) / params.giving_up, 1.0)  # 0 follows the footholds, and 1 the plain walk.

    aim = _ankle_on_foothold(model, footholds, memory, 0)
    aim += params.overreach * (aim - complex(memory.swing_start[0], memory.swing_start[1]))
    aim += complex(params.aim_ahead, side * params.aim_outward) + params.dodge_gain * excess
    plain_landing = pendulum_foot_placement(model, obs, memory, params)
    landing = (lerp(aim.real, plain_landing[0], fallback), lerp(aim.imag, plain_landing[1], fallback), 0.0)

    speedup = params.timing_gain * error.real * clamp(memory.velocity_setpoint[0], -1.0, 1.0)
    speedup += params.lateral_timing_gain * side * error.imag
    rate = clamp(1 + speedup, 1 - params.most_delay, params.most_hurry)
    rate = lerp(rate, step_rate_factor(memory, params, plain_landing), fallback)
    memory.phase += rate * model.dt / memory.plan.duration

    yaw = lerp(footholds[2], swing_foot_yaw(model, obs, memory, params), fallback)
    plain_x, plain_y, _ = velocity_tuning_force(model, obs, memory, params)
    return landing, yaw, (lerp(force[0], plain_x, fallback), lerp(force[1], plain_y, fallback), 0.0)


@kernel
def _predict_dcm_error(
    model: Record, obs: Record, memory: Record, params: Record, footholds: Array, durations: Vector
) -> tuple[complex, Vector]:
    """The DCM's predicted error at touchdown, and the virtual force per unit mass that counters it."""
    omega = params.pendulum_rate * natural_frequency(pendulum_height(model, memory), model.gravity)
    # The pendulum's pivot, from the ankle of the stance foot and from that of the other.
    pivot = complex(params.pivot_ahead, side_sign(memory.swing) * params.pivot_inward)
    other_pivot = pivot.conjugate()

    # Work backward from the last foothold: over a step, the DCM's offset from the pivot grows exponentially.
    first = _ankle_on_foothold(model, footholds, memory, 0) + other_pivot
    second = _ankle_on_foothold(model, footholds, memory, 1) + pivot
    third = _ankle_on_foothold(model, footholds, memory, 2) + other_pivot
    target = third + (second - first) * math.exp(-omega * durations[2])
    target = second + (target - second) * math.exp(-omega * durations[1])
    target = first + (target - first) * math.exp(-omega * durations[0])

    com, ankle = com_with_hand_load(model), ankle_position(model, 1 - memory.swing)
    velocity = complex(obs.com_velocity[0], obs.com_velocity[1])
    dcm = complex(com[0] - ankle[0], com[1] - ankle[1]) + velocity * (1 / omega)
    growth = math.exp(omega * max(1 - memory.phase, 0.0) * memory.plan.duration)
    error = pivot + (dcm - pivot) * growth - target
    force = -error * (omega**2 / max(growth - 1, 0.3))
    forward, left = params.aim_gain * force.real, params.lateral_aim_gain * force.imag
    return error, limit_virtual_force(params, forward, left)


@kernel
def _ankle_on_foothold(model: Record, footholds: Array, memory: Record, k: int) -> complex:
    """Where the ankle is when the middle of its sole is on foothold k."""
    forward, left, yaw = footholds[3 * k : 3 * k + 3]
    chain, stance = model.chain[memory.swing], ankle_position(model, 1 - memory.swing)
    setback = chain.sole[0] - chain.anchor[-1, 0]
    return complex(forward - setback * math.cos(yaw) - stance[0], left - setback * math.sin(yaw) - stance[1])
