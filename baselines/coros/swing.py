"""The swing leg of `coros`: the foot's trajectory, the IK that follows it, and the leg's PD targets."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import Vector, add, assign, clamp, deadband, lerp, subtract, vector
from ipgym.kinematics.chain import gravity_torque
from ipgym.kinematics.inverse import solve_leg_ik, solve_orientation

from ..common.joints import set_loaded_pd_target, set_pd_target
from ..common.model import ankle_position, min_step_width, reset_ik_solution, side_sign
from ..common.splines import catmull_rom
from .ground import attitude_on_slope, keep_fixed_in_world

_MAX_JOINT_RATE = 3.0  # rad per `time_scale`: 10 rad/s on the default biped
_TRACKING_LAG = 0.3  # in units of `time_scale`: about how long a swinging hip takes to reach its target


@kernel
def start_step(model: Record, memory: Record, leg: int) -> None:
    """Make this the swing leg, at phase 0, and remember where it starts."""
    memory.is_stepping, memory.swing, memory.phase = True, leg, 0.0
    assign(memory.swing_start, subtract(ankle_position(model, leg), ankle_position(model, 1 - leg)))
    memory.last_ik_angles[: len(model.ik_solution.angles)] = model.pose[leg].angles


@kernel
def swing_trajectory(
    model: Record, obs: Record, memory: Record, params: Record, landing: Vector
) -> tuple[Vector, float]:
    """The swing ankle's position and the foot's pitch at this phase, on the way to `landing`.

    `arrival` is the phase at which the foot is over the landing. `late_height` is the fraction of the style's
    step height that is left at phase 2/3.
    """
    start, phase, stance = memory.swing_start, memory.phase, 1 - memory.swing
    keep_fixed_in_world(model, obs, start)
    progress = min(phase / params.arrival, 1.0)
    remaining = (1 - progress) ** 2 * (1 + params.ease * progress)
    x, y = lerp(landing[0], start[0], remaining), lerp(landing[1], start[1], remaining)
    y = avoid_stance_leg(params, x, y, side_sign(memory.swing))

    stride = math.hypot(landing[0] - start[0], landing[1] - start[1])
    first, early, late = vector(memory.plan.lifts)
    lift = catmull_rom((first, early, late, 0.0), phase) * (1 + params.stride_lift * stride)
    lift += memory.plan.extra_lift * catmull_rom((0.0, 1.0, params.late_height, 0.0), phase)
    # To be sure of landing, the foot aims `press` m under the ground, and `late_press` m more for each unit
    # of phase by which it is overdue.
    depth = params.press * max(phase - 2 / 3, 0.0) * 3 + params.late_press * max(phase - 1, 0.0)

    chain, origin = model.chain[stance], ankle_position(model, stance)
    ankle_height = chain.anchor[-1, 2] - chain.sole[2] + chain.sole_radius  # The last is the sole's radius.
    ground = memory.ground_height + memory.slope[0] * x + memory.slope[1] * y
    ankle = add((origin[0], origin[1], ground), (x, y, ankle_height + lift - depth))
    return ankle, catmull_rom(vector(memory.plan.foot_pitches), phase)


@kernel
def avoid_stance_leg(params: Record, x: float, y: float, side: float) -> float:
    """`y`, moved so that the foot passes the stance leg on its own side. It may cross ahead or behind."""
    return side * max(side * y, min_step_width(params, x))


@kernel
def solve_swing_ik(model: Record, memory: Record, ankle: Vector, pitch: float, yaw: float) -> None:
    """Set `model.ik_solution` to the swing leg's pose for this ankle position, and foot pitch and yaw.

    A heavily damped hip cannot yaw fast. If its axes are skewed, the other joints' angles would then put the
    foot in the wrong place, so the yaw gives way to the position.
    """
    chain, pose = model.chain[memory.swing], reset_ik_solution(model, memory.swing)
    solve_leg_ik(chain, pose, ankle, yaw)
    k, reach = model.yaw_index, model.max_hip_yaw_rate * _TRACKING_LAG * model.time_scale
    excess = deadband(pose.angles[k] - model.pose[memory.swing].angles[k], reach)
    if excess != 0:
        yaw -= excess / chain.axis[k, 2]
        solve_leg_ik(chain, pose, ankle, yaw)
    solve_orientation(chain, pose, chain.knee + 1, len(pose.angles), attitude_on_slope(memory, pitch, yaw))


@kernel
def set_swing_leg_targets(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Track `model.ik_solution`, with its joint rates and gravity compensation fed forward."""
    leg, max_rate = memory.swing, _MAX_JOINT_RATE / model.time_scale
    chain, angles = model.chain[leg], model.ik_solution.angles
    for k in range(len(angles)):
        ik_rate = clamp((angles[k] - memory.last_ik_angles[k]) / model.dt, -max_rate, max_rate)
        rate = params.rate_following * ik_rate  # a feedforward gain
        gravity_compensation = gravity_torque(chain, model.pose[leg], k, model.gravity)
        if k <= chain.knee:  # The hip and the knee carry the leg, so they need a loaded joint's gains.
            set_loaded_pd_target(model, obs, leg, k, angles[k], rate, gravity_compensation)
        else:  # A free foot is so light that it follows with any gains.
            set_pd_target(model, leg, k, angles[k], rate, gravity_compensation)
        memory.last_ik_angles[k] = angles[k]
