"""SIMBICON's run. Each step is one timed state, whose timer starts when its stance foot lands."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import from_euler, to_heading_frame
from ipgym.core.vectors import Vector, assign, clamp, lerp, scale, vector

from ..common.model import (
    contact_confidence,
    has_landed,
    hip_torque,
    knee_angle,
    lateral_speed_target,
    servo_trunk,
    set_swing_target,
    side_sign,
    track_command,
    update_kinematics,
    yaw_target,
)
from .legs import lead, plant_foot, swing_to

_WIDEST = 0.7  # radians: the thigh's largest outward angle


@kernel
def run(boxed: Boxed, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    model = boxed[()]
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        update_kinematics(model, obs[i])
        track_command(model, obs[i], memory, params)
        _advance_state(model, obs[i], memory, params)
        _swing_leg(model, obs[i], memory, params)
        if memory.is_down:
            _stance_hip(model, obs[i], memory, params)
            _stance_knee_and_ankle(model, obs[i], memory, params)
        else:
            _landing_leg(model, obs[i], memory, params)
        assign(targets[i], model.target)


@kernel
def _advance_state(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """In flight the paper's d has no ankle to start from, so it keeps its value at take-off."""
    memory.time += model.dt * (1 + params.quickening * memory.speed[0])
    if not memory.is_down and has_landed(obs, 1 - memory.swing):
        memory.time, memory.is_down = 0.0, True
    if memory.is_down:
        assign(memory.lead, _on_course(obs, lead(model, memory)))
        if memory.time > params.stance_time:
            memory.swing, memory.is_down = 1 - memory.swing, False


@kernel
def _on_course(obs: Record, v: Vector) -> Vector:
    """A vector along and across the wanted heading, about which the trunk's own heading sways."""
    return to_heading_frame((math.cos(yaw_target(obs)), math.sin(yaw_target(obs)), 0.0), v)


@kernel
def _thigh_angles(obs: Record, memory: Record, params: Record, leg: int, landing: float) -> Vector:
    """A free thigh's angles in the world, from its lifted pose to its landing one, plus cd d + cv v."""
    speed, velocity = memory.speed[0], _on_course(obs, vector(obs.com_velocity))
    v = (
        velocity[0] - speed - memory.speed_integral[0],
        velocity[1] - lateral_speed_target(obs, memory, params),
    )
    forward = lerp(
        params.lift_hip + params.lift_stride * speed, params.land_hip + params.land_stride * speed, landing
    )
    forward += params.cd * memory.lead[0] + params.cv * v[0]
    leftward = side_sign(leg) * (
        lerp(params.lift_width, params.land_width, landing) - params.narrowing * speed
    )
    leftward += (
        params.lateral_stride * memory.speed[1]
        + params.lateral_cd * memory.lead[1]
        + params.lateral_cv * v[1]
    )
    inward = lerp(params.lift_inward, params.land_inward, landing)
    return forward, side_sign(leg) * clamp(side_sign(leg) * leftward, -inward, _WIDEST), yaw_target(obs)


@kernel
def _swing_leg(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The thigh trails until the other foot is down: in flight, nothing could hold the trunk against it."""
    if memory.is_down:
        thigh = _thigh_angles(obs, memory, params, memory.swing, 0.0)
    else:
        thigh = (
            params.trail_hip + params.trail_stride * memory.speed[0],
            side_sign(memory.swing) * params.trail_width,
            yaw_target(obs),
        )
    swing_to(
        model,
        memory.swing,
        thigh,
        params.lift_knee + params.heel_lift * memory.speed[0],
        params.lift_ankle,
        1.0,
    )


@kernel
def _landing_leg(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The thigh sweeps down as the knee opens, so that the foot is moving back when it lands."""
    leg = 1 - memory.swing
    thigh = _thigh_angles(obs, memory, params, leg, 1.0)
    swing_to(
        model, leg, thigh, params.land_knee + params.land_crouch * memory.speed[0], params.land_ankle, 1.0
    )


@kernel
def _stance_hip(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Without arms, the trunk swings against the legs in flight. A twist on the ground offsets that."""
    leg, side, speed = 1 - memory.swing, side_sign(memory.swing), memory.speed[0]
    twist = side * speed * lerp(params.land_twist, params.thrust_twist, memory.time / params.stance_time)
    attitude = from_euler(
        params.side_lean * side, params.lean + params.lean_speed * speed, yaw_target(obs) + twist
    )
    reaction = scale(
        hip_torque(model, obs, memory.swing), params.swing_reaction * contact_confidence(obs, leg)
    )
    servo_trunk(model, obs, params, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The knee is a spring, softer than its actuator, that takes the landing and then thrusts."""
    leg, speed = 1 - memory.swing, memory.speed[0]
    chain = model.chain[leg]
    thrust = clamp((memory.time - params.thrust_start) / params.thrust_blend, 0.0, 1.0)

    rest = knee_angle(
        chain, lerp(params.stance_knee, params.thrust_knee - params.thrust_stride * speed, thrust)
    )
    angle = lerp(model.pose[leg].angles[chain.knee], rest, params.knee_stiffness)
    rate = params.knee_following * contact_confidence(obs, leg) * obs.joint_rates[chain.joint[chain.knee]]
    set_swing_target(model, leg, chain.knee, angle, rate, 0.0)

    brake = params.ankle_cv * clamp(obs.com_velocity[0] - speed, -1.0, 1.0)
    plant_foot(
        model,
        leg,
        lerp(params.stance_ankle, params.thrust_ankle - params.push_off * speed, thrust) - brake,
        0.0,
    )
