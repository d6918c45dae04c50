"""SIMBICON's 3D run. A step is one timed state: it begins in flight, and its timer starts at touchdown."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import from_euler, to_heading_frame
from ipgym.core.vectors import Vector, assign, clamp, lerp, vector

from ..common.commands import track_command, yaw_target
from ..common.joints import knee_angle, set_pd_target
from ..common.model import contact_confidence, has_landed, side_sign, update_kinematics
from .legs import feedback_offset, feedback_velocity, hold_trunk, set_stance_ankle, set_swing_pose

_MAX_OUTWARD = 0.7  # rad: the largest outward angle of a thigh in the air


@kernel(nogil=True)
def run(boxed: Boxed, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    """One control step of the run for each env: write its joints' PD targets."""
    model = boxed[()]
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        update_kinematics(model, obs[i])
        track_command(model, obs[i], memory, params)

        _advance_state_machine(model, obs[i], memory, params)
        _control_swing_leg(model, obs[i], memory, params)  # target pose, plus balance feedback on the hip
        if memory.in_stance:
            _control_trunk(model, obs[i], memory, params)  # by the stance hip's torque
            _control_stance_knee_and_ankle(model, obs[i], memory, params)
        else:
            _control_landing_leg(model, obs[i], memory, params)
        assign(targets[i], model.pd_targets)


@kernel
def _advance_state_machine(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Restart the timer at touchdown, and swap the legs' roles when it runs out.

    In flight the feedback's d has no stance ankle to start from, so it keeps its value at take-off.
    """
    memory.time += model.dt * (1 + params.quickening * memory.velocity_setpoint[0])
    if not memory.in_stance and has_landed(obs, 1 - memory.swing):
        memory.time, memory.in_stance = 0.0, True
    if memory.in_stance:
        assign(memory.feedback_offset, _to_command_frame(obs, feedback_offset(model, memory)))
        if memory.time > params.stance_time:
            memory.swing, memory.in_stance = 1 - memory.swing, False


@kernel
def _to_command_frame(obs: Record, v: Vector) -> Vector:
    """A vector along and across the commanded heading, about which the trunk's own heading sways."""
    return to_heading_frame((math.cos(yaw_target(obs)), math.sin(yaw_target(obs)), 0.0), v)


@kernel
def _thigh_target(obs: Record, memory: Record, params: Record, leg: int, landing: float) -> Vector:
    """A free thigh's world angles: its lift pose (`landing` 0) or landing pose (1), plus `cd d + cv v`."""
    side, d = side_sign(leg), memory.feedback_offset
    speed, lateral_speed = memory.velocity_setpoint
    v = feedback_velocity(obs, memory, params, _to_command_frame(obs, vector(obs.com_velocity)))

    lift_hip = params.lift_hip + params.lift_stride * speed
    forward = lerp(lift_hip, params.land_hip + params.land_stride * speed, landing)
    forward += params.cd * d[0] + params.cv * v[0]

    leftward = side * (lerp(params.lift_width, params.land_width, landing) - params.narrowing * speed)
    leftward += params.lateral_stride * lateral_speed + params.lateral_cd * d[1] + params.lateral_cv * v[1]
    max_inward = lerp(params.lift_inward, params.land_inward, landing)
    return forward, side * clamp(side * leftward, -max_inward, _MAX_OUTWARD), yaw_target(obs)


@kernel
def _control_swing_leg(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Fold the leg that has taken off, and swing it through once the other foot is down.

    Until then its thigh trails: in flight, nothing could hold the trunk against the swing.
    """
    leg, speed = memory.swing, memory.velocity_setpoint[0]
    if memory.in_stance:
        thigh = _thigh_target(obs, memory, params, leg, 0.0)
    else:
        forward = params.trail_hip + params.trail_stride * speed
        thigh = (forward, side_sign(leg) * params.trail_width, yaw_target(obs))
    set_swing_pose(model, leg, thigh, params.lift_knee + params.heel_lift * speed, params.lift_ankle, 1.0)


@kernel
def _control_landing_leg(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Reach for the ground. The thigh sweeps down as the knee extends, so the foot lands moving backward."""
    leg, knee = 1 - memory.swing, params.land_knee + params.land_crouch * memory.velocity_setpoint[0]
    set_swing_pose(model, leg, _thigh_target(obs, memory, params, leg, 1.0), knee, params.land_ankle, 1.0)


@kernel
def _control_trunk(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Hold the trunk's lean, and twist it to offset its yaw in flight, which no arms are there to cancel."""
    side, speed = side_sign(memory.swing), memory.velocity_setpoint[0]
    twist = side * speed * lerp(params.land_twist, params.thrust_twist, memory.time / params.stance_time)
    roll, pitch = params.side_lean * side, params.lean + params.lean_speed * speed
    hold_trunk(model, obs, memory, params, from_euler(roll, pitch, yaw_target(obs) + twist))


@kernel
def _control_stance_knee_and_ankle(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Absorb the landing and then thrust. The knee is a virtual spring, softer than its PD gains."""
    leg, speed = 1 - memory.swing, memory.velocity_setpoint[0]
    chain = model.chain[leg]
    thrust = clamp((memory.time - params.thrust_start) / params.thrust_blend, 0.0, 1.0)

    rest_bend = lerp(params.stance_knee, params.thrust_knee - params.thrust_stride * speed, thrust)
    angle = lerp(model.pose[leg].angles[chain.knee], knee_angle(chain, rest_bend), params.knee_stiffness)
    rate = params.knee_following * contact_confidence(obs, leg) * obs.joint_rates[chain.joint[chain.knee]]
    set_pd_target(model, leg, chain.knee, angle, rate, 0.0)

    brake = params.ankle_cv * clamp(obs.com_velocity[0] - speed, -1.0, 1.0)
    toes_up = lerp(params.stance_ankle, params.thrust_ankle - params.push_off * speed, thrust)
    set_stance_ankle(model, leg, toes_up - brake, 0.0)
