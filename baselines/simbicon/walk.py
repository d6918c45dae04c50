"""SIMBICON's 3D walk. A step has two states: "lift" ends on a timer, and "strike" on foot contact."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import from_euler
from ipgym.core.vectors import assign, clamp, deadband, lerp, vector

from ..common.commands import track_command, velocity_error, yaw_target
from ..common.joints import knee_angle, set_pd_target
from ..common.model import has_landed, leg_roll, side_sign, update_kinematics
from .legs import feedback_offset, feedback_velocity, hold_trunk, set_stance_ankle, set_swing_pose

_STRIKE_TIMEOUT = 1.5  # in units of `time_scale`: a foot that has not landed by then counts as down


@kernel(nogil=True)
def walk(boxed: Boxed, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    """One control step of the walk for each env: write its joints' PD targets."""
    model = boxed[()]
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        update_kinematics(model, obs[i])
        _track_command(model, obs[i], memory, params)
        _estimate_disturbance(model, obs[i], memory, params)

        _advance_state_machine(model, obs[i], memory, params)
        _control_swing_leg(model, obs[i], memory, params)  # target pose, plus balance feedback on the hip
        _control_trunk(model, obs[i], memory, params)  # by the stance hip's torque
        _control_stance_knee_and_ankle(model, obs[i], memory, params)
        assign(targets[i], model.pd_targets)


@kernel
def _track_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """`track_command` with anti-windup: the speed error is integrated more slowly during a disturbance.

    A disturbance says little about the steady-state error, and integrating it would slow the recovery.
    """
    before = (memory.error_integral[0], memory.error_integral[1])
    track_command(model, obs, memory, params)
    if memory.disturbance[0] != 0 or memory.disturbance[1] != 0:
        for axis in range(2):
            memory.error_integral[axis] = lerp(before[axis], memory.error_integral[axis], params.upset_trim)


@kernel
def _estimate_disturbance(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Update the disturbance, which is the speed error beyond that of an ordinary step, and its rate."""
    for axis in range(2):
        disturbance = deadband(velocity_error(obs, memory)[axis], params.calm_upset)
        memory.disturbance_rate[axis] = (disturbance - memory.disturbance[axis]) / model.dt
        memory.disturbance[axis] = disturbance


@kernel
def _advance_state_machine(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Advance the step's timer, and swap the legs' roles when the swing foot lands in the strike state.

    The timer runs faster while the speed is far from the command, or the stance leg blocks the swing leg.
    """
    outward = side_sign(memory.swing) * _swing_thigh_target(model, obs, memory, params)[1]
    blocked_angle = _min_outward_angle(model, memory, params) - outward
    speed_error = math.hypot(*velocity_error(obs, memory))
    speedup = params.hurry * max(speed_error - params.calm_speed, 0.0)
    speedup += params.blocked_hurry * max(blocked_angle - params.calm_blocked, 0.0)
    memory.time += model.dt * min(1 + speedup, params.most_hurry)

    is_overdue = memory.time > params.lift_time + _STRIKE_TIMEOUT * model.time_scale
    if memory.time > params.lift_time and (has_landed(obs, memory.swing) or is_overdue):
        memory.swing, memory.time = 1 - memory.swing, 0.0


@kernel
def _strike_blend(model: Record, memory: Record, params: Record) -> float:
    """The weight of the strike pose: 0 in the lift state, and 1 soon after the strike state begins."""
    return clamp((memory.time + model.dt - params.lift_time) / params.strike_blend, 0.0, 1.0)


@kernel
def _swing_thigh_target(model: Record, obs: Record, memory: Record, params: Record) -> tuple[float, float]:
    """The swing thigh's forward and leftward world angles: the state's pose plus the feedback `cd d + cv v`.

    Unlike in the paper, v is relative to the command, and the pose grows with the command.
    """
    strike, speed = _strike_blend(model, memory, params), memory.velocity_setpoint[0]
    d, v = feedback_offset(model, memory), feedback_velocity(obs, memory, params, vector(obs.com_velocity))

    forward = lerp(params.lift_hip, params.strike_hip, strike)
    forward += lerp(params.lift_stride, params.strike_stride, strike) * max(speed, 0.0)
    forward -= params.fast_stride * max(speed - params.fast_speed, 0.0)
    forward += params.backward_stride * min(speed, 0.0)
    forward += lerp(params.lift_cd, params.strike_cd, strike) * d[0]
    forward += lerp(params.lift_cv, params.strike_cv, strike) * v[0]

    outward = lerp(params.lift_width, params.strike_width, strike) - params.narrowing * abs(speed)
    leftward = side_sign(memory.swing) * outward + params.lateral_stride * memory.velocity_setpoint[1]
    leftward += params.lateral_cd * d[1]
    leftward += lerp(params.lift_lateral_cv, params.strike_lateral_cv, strike) * v[1]
    return forward, leftward


@kernel
def _min_outward_angle(model: Record, memory: Record, params: Record) -> float:
    """The swing thigh's smallest outward angle: nearly parallel to the stance leg, so that the feet pass."""
    parallel = side_sign(memory.swing) * leg_roll(model, 1 - memory.swing)
    return parallel - lerp(params.lift_inward, params.strike_inward, _strike_blend(model, memory, params))


@kernel
def _control_swing_leg(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Set the swing leg's targets.

    The thigh lags its target, so the target leads a growing disturbance. For a wide step the knee turns in.
    """
    side, time = side_sign(memory.swing), memory.time + model.dt
    forward, leftward = _swing_thigh_target(model, obs, memory, params)
    forward += params.forward_lead * memory.disturbance_rate[0]
    outward_disturbance = max(side * memory.disturbance[1], 0.0)
    if outward_disturbance > 0:
        leftward += params.outward_lead * memory.disturbance_rate[1]
    max_forward = params.most_forward + params.forward_room * max(memory.velocity_setpoint[0], 0.0)
    forward = clamp(forward, -params.most_backward, max_forward)
    outward = clamp(side * leftward, _min_outward_angle(model, memory, params), params.most_outward)
    thigh = (forward, side * outward, yaw_target(obs) - side * params.knee_in * outward_disturbance)

    extension = clamp((time - params.lift_time + params.knee_lead) / params.knee_blend, 0.0, 1.0)
    lift_knee = params.lift_knee + params.upset_knee * abs(memory.disturbance[1])
    knee = lerp(lift_knee, params.strike_knee, extension)
    toes_up = lerp(params.lift_ankle, params.strike_ankle, _strike_blend(model, memory, params))
    set_swing_pose(model, memory.swing, thigh, knee, toes_up, min(time / params.lift_blend, 1.0))


@kernel
def _control_trunk(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Hold the trunk nearly upright, leaning against a speed error or a lateral disturbance."""
    limit, speed = params.most_lean, memory.velocity_setpoint[0]
    pitch = params.lean + params.lean_speed * speed + params.lean_cv * (obs.com_velocity[0] - speed)
    roll = params.side_lean * side_sign(memory.swing)
    roll += clamp(params.upset_lean * memory.disturbance[1], -limit, limit)
    hold_trunk(model, obs, memory, params, from_euler(roll, clamp(pitch, -limit, limit), yaw_target(obs)))


@kernel
def _control_stance_knee_and_ankle(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Set the state's pose. A speed error bends the knee further, and makes the ankle brake."""
    leg, strike = 1 - memory.swing, _strike_blend(model, memory, params)
    chain = model.chain[leg]
    too_fast, drift = velocity_error(obs, memory)

    bend = lerp(params.lift_stance_knee, params.strike_stance_knee, strike)
    bend += params.knee_cv * max(abs(too_fast), abs(drift))
    set_pd_target(model, leg, chain.knee, knee_angle(chain, bend), 0.0, 0.0)

    brake = clamp(params.ankle_cv * too_fast, -params.most_ankle, params.most_ankle)
    side_brake = clamp(params.lateral_ankle_cv * drift, -params.most_lateral_ankle, params.most_lateral_ankle)
    push_off = strike * params.push_off * max(memory.velocity_setpoint[0], 0.0)
    toes_up = params.stance_ankle + params.ankle_cd * feedback_offset(model, memory)[0] - push_off
    set_stance_ankle(model, leg, toes_up - brake, -side_brake)
