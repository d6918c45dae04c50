"""SIMBICON's walk. Each step has two states: "lift" ends on a timer, and "strike" when the foot lands."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import from_euler
from ipgym.core.vectors import assign, clamp, deadband, lerp, scale

from ..common.model import (
    contact_confidence,
    has_landed,
    hip_torque,
    knee_angle,
    lateral_speed_target,
    leg_roll,
    servo_trunk,
    set_swing_target,
    side_sign,
    track_command,
    update_kinematics,
    yaw_target,
)
from .legs import lead, plant_foot, swing_to

_LONGEST_STRIKE = 1.5  # time scales: a foot that has not landed by then is taken to be down


@kernel
def walk(boxed: Boxed, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    model = boxed[()]
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        update_kinematics(model, obs[i])
        _follow_command(model, obs[i], memory, params)
        _feel_upset(model, obs[i], memory, params)
        _advance_state(model, obs[i], memory, params)
        _swing_leg(model, obs[i], memory, params)
        _stance_hip(model, obs[i], memory, params)
        _stance_knee_and_ankle(model, obs[i], memory, params)
        assign(targets[i], model.target)


@kernel
def _follow_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """An upset says little about the steady speed error, and integrating it would slow the recovery."""
    before = (memory.speed_integral[0], memory.speed_integral[1])
    track_command(model, obs, memory, params)
    if memory.upset[0] != 0 or memory.upset[1] != 0:
        for axis in range(2):
            memory.speed_integral[axis] = lerp(before[axis], memory.speed_integral[axis], params.upset_trim)


@kernel
def _feel_upset(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The upset is the part of the speed error that no ordinary step has."""
    for axis in range(2):
        upset = deadband(obs.com_velocity[axis] - memory.speed[axis], params.calm_upset)
        memory.upset_rate[axis] = (upset - memory.upset[axis]) / model.dt
        memory.upset[axis] = upset


@kernel
def _advance_state(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The timer runs faster while the speed is far from the command, or the stance leg is in the way."""
    error = math.hypot(obs.com_velocity[0] - memory.speed[0], obs.com_velocity[1] - memory.speed[1])
    blocked = (
        _least_outward(model, memory, params)
        - side_sign(memory.swing) * _thigh_angles(model, obs, memory, params)[1]
    )
    hurry = params.hurry * max(error - params.calm_speed, 0.0) + params.blocked_hurry * max(
        blocked - params.calm_blocked, 0.0
    )
    memory.time += model.dt * min(1 + hurry, params.most_hurry)
    overdue = memory.time > params.lift_time + _LONGEST_STRIKE * model.time_scale
    if memory.time > params.lift_time and (has_landed(obs, memory.swing) or overdue):
        memory.swing, memory.time = 1 - memory.swing, 0.0


@kernel
def _strike_share(model: Record, memory: Record, params: Record) -> float:
    """0 in the first state and 1 in the second, after a short blend."""
    return clamp((memory.time + model.dt - params.lift_time) / params.strike_blend, 0.0, 1.0)


@kernel
def _thigh_angles(model: Record, obs: Record, memory: Record, params: Record) -> tuple[float, float]:
    """The swing thigh's forward and leftward angles in the world: the state's own, plus cd d + cv v.

    Here v is the velocity less the command, and the state's angles grow with the command.
    """
    strike, side, d = _strike_share(model, memory, params), side_sign(memory.swing), lead(model, memory)
    v = (
        obs.com_velocity[0] - memory.speed[0] - memory.speed_integral[0],
        obs.com_velocity[1] - lateral_speed_target(obs, memory, params),
    )
    forward = (
        lerp(params.lift_hip, params.strike_hip, strike)
        + lerp(params.lift_stride, params.strike_stride, strike) * max(memory.speed[0], 0.0)
        - params.fast_stride * max(memory.speed[0] - params.fast_speed, 0.0)
        + params.backward_stride * min(memory.speed[0], 0.0)
        + lerp(params.lift_cd, params.strike_cd, strike) * d[0]
        + lerp(params.lift_cv, params.strike_cv, strike) * v[0]
    )
    leftward = (
        side
        * (lerp(params.lift_width, params.strike_width, strike) - params.narrowing * abs(memory.speed[0]))
        + params.lateral_stride * memory.speed[1]
        + params.lateral_cd * d[1]
        + lerp(params.lift_lateral_cv, params.strike_lateral_cv, strike) * v[1]
    )
    return forward, leftward


@kernel
def _least_outward(model: Record, memory: Record, params: Record) -> float:
    """The swing thigh's smallest outward angle: nearly parallel to the stance leg, so that the feet pass."""
    parallel = side_sign(memory.swing) * leg_roll(model, 1 - memory.swing)
    return parallel - lerp(params.lift_inward, params.strike_inward, _strike_share(model, memory, params))


@kernel
def _swing_leg(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The thigh trails its target, so it leads a growing upset. For a wide step it also turns its knee in."""
    leg, side, strike = memory.swing, side_sign(memory.swing), _strike_share(model, memory, params)
    forward, leftward = _thigh_angles(model, obs, memory, params)
    forward += params.forward_lead * memory.upset_rate[0]
    toward_swing = max(side * memory.upset[1], 0.0)
    if toward_swing > 0:
        leftward += params.outward_lead * memory.upset_rate[1]
    thigh = (
        clamp(
            forward,
            -params.most_backward,
            params.most_forward + params.forward_room * max(memory.speed[0], 0.0),
        ),
        side * clamp(side * leftward, _least_outward(model, memory, params), params.most_outward),
        yaw_target(obs) - side * params.knee_in * toward_swing,
    )
    opened = clamp(
        (memory.time + model.dt - params.lift_time + params.knee_lead) / params.knee_blend, 0.0, 1.0
    )
    knee = lerp(params.lift_knee + params.upset_knee * abs(memory.upset[1]), params.strike_knee, opened)
    lifted = min((memory.time + model.dt) / params.lift_blend, 1.0)
    swing_to(model, leg, thigh, knee, lerp(params.lift_ankle, params.strike_ankle, strike), lifted)


@kernel
def _stance_hip(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The stance hip gives the trunk its virtual torque, and undoes what the swing hip does to it."""
    leg = 1 - memory.swing
    lean = (
        params.lean
        + params.lean_speed * memory.speed[0]
        + params.lean_cv * (obs.com_velocity[0] - memory.speed[0])
    )
    roll = params.side_lean * side_sign(memory.swing) + clamp(
        params.upset_lean * memory.upset[1], -params.most_lean, params.most_lean
    )
    attitude = from_euler(roll, clamp(lean, -params.most_lean, params.most_lean), yaw_target(obs))
    reaction = scale(
        hip_torque(model, obs, memory.swing), params.swing_reaction * contact_confidence(obs, leg)
    )
    servo_trunk(model, obs, params, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(model: Record, obs: Record, memory: Record, params: Record) -> None:
    leg, strike = 1 - memory.swing, _strike_share(model, memory, params)
    chain = model.chain[leg]
    fast, drift = obs.com_velocity[0] - memory.speed[0], obs.com_velocity[1] - memory.speed[1]

    bend = lerp(params.lift_stance_knee, params.strike_stance_knee, strike) + params.knee_cv * max(
        abs(fast), abs(drift)
    )
    set_swing_target(model, leg, chain.knee, knee_angle(chain, bend), 0.0, 0.0)

    brake = clamp(params.ankle_cv * fast, -params.most_ankle, params.most_ankle)
    side_brake = clamp(params.lateral_ankle_cv * drift, -params.most_lateral_ankle, params.most_lateral_ankle)
    toes_up = (
        params.stance_ankle
        + params.ankle_cd * lead(model, memory)[0]
        - strike * params.push_off * max(memory.speed[0], 0.0)
    )
    plant_foot(model, leg, toes_up - brake, -side_brake)
