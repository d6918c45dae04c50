"""The stance legs of `coros`: they hold the trunk up, and push the CoM with a virtual force.

A virtual force is one that the joints' torques imitate, through the transpose of the leg's Jacobian.
"""

import math

from ipgym.balance.pendulum import capture_point, natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import from_euler, quaternion, rotation_error, to_euler
from ipgym.core.vectors import UP, Vector, add, clamp, cross, dot, scale, subtract, vector
from ipgym.kinematics.chain import joint_torque, mass_moment

from ..common.commands import velocity_error, yaw_target
from ..common.joints import hip_torque, knee_angle, servo_trunk, set_loaded_pd_target
from ..common.model import ankle_position, com_with_hand_load, contact_confidence, side_sign, sole_position
from ..common.splines import catmull_rom
from .ground import attitude_on_slope, link_angular_velocity

_WEIGHT_SHIFT = 0.4  # Before the first step, the DCM goes this share of the way to the foot that stays.


@kernel
def velocity_tuning_force(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """The virtual force per unit mass, in m/s², against the velocity error and the CoM's sideways sway."""
    error_x, error_y = velocity_error(obs, memory)
    stance_y = sole_position(model, 1 - memory.swing)[1]
    sway_error = model.com[1] - stance_y - side_sign(memory.swing) * params.sway
    left = -params.lateral_speed_gain * error_y - params.sway_gain * sway_error
    return limit_virtual_force(params, -params.speed_gain * error_x, left)


@kernel
def limit_virtual_force(params: Record, forward: float, left: float) -> Vector:
    """A horizontal force per unit mass, clamped to what one foot can give without tipping."""
    forward = clamp(forward, -params.most_braking, params.most_thrust)
    return forward, clamp(left, -params.most_lateral, params.most_lateral), 0.0


@kernel
def set_stance_leg_targets(
    model: Record, obs: Record, memory: Record, params: Record, virtual_force: Vector
) -> None:
    """In a step, hold the trunk with the hip, and apply `virtual_force`, in m/s², with the knee and ankle."""
    leg, plan = 1 - memory.swing, memory.plan
    error_x, error_y = velocity_error(obs, memory)
    contact = contact_confidence(obs, leg)

    # `lean_error` and `side_lean_error` are gains: the trunk leans by so much for each m/s of error.
    pitch = plan.lean + clamp(params.lean_error * error_x, -0.4, 0.4)
    roll = clamp(plan.side_lean * side_sign(memory.swing) - params.side_lean_error * error_y, -0.3, 0.3)
    # `weight_share` is the gain of the hip's gravity compensation, and `knee_support` that of the knee's.
    gravity_compensation = scale(_gravity_torque_on_hip(model, leg), params.weight_share)
    swing_reaction = scale(hip_torque(model, obs, memory.swing), params.swing_reaction)
    # `turn_drive` is a feedforward gain on the yaw rate: the hip's damping would hold the trunk back.
    turning = (0.0, 0.0, params.turn_drive * model.turn_damping * obs.command[2])
    torque = scale(add(add(gravity_compensation, swing_reaction), turning), contact)
    servo_trunk(model, obs, params, leg, from_euler(roll, pitch, yaw_target(obs)), torque)

    bend = catmull_rom(vector(plan.knees), memory.phase)
    # `calm_speed` is a deadband on the speed error, and `most_extension` limits measured minus target bend.
    bend += params.crouch * max(math.hypot(error_x, error_y) - params.calm_speed, 0.0)
    # A knee that landed deeply bent would throw the robot into the air if it straightened at once.
    bend = max(bend, abs(model.pose[leg].angles[model.chain[leg].knee]) - params.most_extension)
    heel_rise = plan.heel_rise * clamp(2 * memory.phase - 1, 0.0, 1.0)
    force = scale(virtual_force, model.mass * contact)
    _set_knee_target(model, obs, leg, bend, params.knee_support, force)
    _set_ankle_targets(model, obs, memory, params, leg, heel_rise, force)


@kernel
def set_standing_targets(model: Record, obs: Record, memory: Record, params: Record, goal_y: float) -> None:
    """On both feet, steer the capture point to `goal_y` metres left of the middle between them."""
    error = capture_point_offset(model, obs)
    lean, nominal_bend = memory.style.lean, params.standing_knee + memory.style.knee_bend
    gain = params.standing_gain * model.gravity / model.leg_length
    # `most_standing` is the largest virtual force per unit mass, in m/s².
    forward = clamp(-gain * error[0], -params.most_standing, params.most_standing)
    left = clamp(gain * (goal_y - error[1]), -params.most_standing, params.most_standing)
    for leg in range(2):
        load_share = obs.foot_force[3 * leg + 2] / max(obs.foot_force[2] + obs.foot_force[5], 0.5)
        force = scale((forward, left, 0.0), model.mass * load_share)
        # The feet are too narrow for a sideways force, so the hips shift the load from one to the other.
        roll_torque = model.leg_length * force[1]
        gravity_compensation = -load_share * model.gravity * model.trunk_mass_times_com[2] * math.sin(lean)
        attitude = from_euler(0.0, lean, yaw_target(obs))
        servo_trunk(model, obs, params, leg, attitude, (roll_torque, gravity_compensation, 0.0))
        # With no torque the centre of pressure would be under the ankle, behind the middle of the sole.
        toward_toes = (sole_position(model, leg)[0] - ankle_position(model, leg)[0]) / model.leg_length
        forward_force = (force[0] - toward_toes * model.mass * model.gravity * load_share, 0.0, 0.0)
        bend = _levelling_bend(model, leg, nominal_bend)
        # If the legs differ in length, compensate more on the more bent knee, so that both sag equally. A
        # knee's torque and the drop for each radian both grow with its bend, hence the square.
        support = 1 - (1 - params.knee_support) * (nominal_bend / max(bend, 1e-6)) ** 2
        _set_knee_target(model, obs, leg, bend, support, forward_force)
        _set_ankle_targets(model, obs, memory, params, leg, 0.0, forward_force)


@kernel
def shift_weight(model: Record, obs: Record, memory: Record, params: Record, side: float) -> bool:
    """Keep standing, and move the weight off the foot on this side. Return False once that foot may lift."""
    half_gap = (sole_position(model, 0)[1] - sole_position(model, 1)[1]) / 2
    shift = -side * capture_point_offset(model, obs)[1]
    is_shifting = shift < _WEIGHT_SHIFT * half_gap and not must_step(model, obs)
    if is_shifting:
        memory.is_stepping = False
        memory.velocity_setpoint[:] = 0.0
        set_standing_targets(model, obs, memory, params, -side * half_gap)
    return is_shifting


@kernel
def can_stop(model: Record, obs: Record) -> bool:
    """Whether the feet are side by side, facing the right way, with the capture point well between them."""
    gap = subtract(sole_position(model, 0), sole_position(model, 1))
    is_aligned = abs(gap[0]) < model.chain[0].sole_half_size[0] and abs(obs.heading_error[0]) < 0.15
    return is_aligned and gap[1] < 0.4 * model.leg_length and _capture_point_excursion(model, obs) < 0.7


@kernel
def must_step(model: Record, obs: Record) -> bool:
    """Whether standing can no longer hold the capture point, or the heading."""
    return _capture_point_excursion(model, obs) > 1.0 or abs(obs.heading_error[0]) > 0.4


@kernel
def _capture_point_excursion(model: Record, obs: Record) -> float:
    """How far out the capture point is: 0 between the feet, and 1 where standing can no longer hold it."""
    x, y = capture_point_offset(model, obs)
    width = sole_position(model, 0)[1] - sole_position(model, 1)[1]
    return max(abs(x) / (0.8 * model.chain[0].sole_half_size[0]), abs(y) / max(width / 2, 1e-3))


@kernel
def capture_point_offset(model: Record, obs: Record) -> tuple[float, ...]:
    """The capture point (the DCM) relative to the middle between the soles, in m."""
    middle = scale(add(sole_position(model, 0), sole_position(model, 1)), 0.5)
    omega = natural_frequency(max(model.com[2] - middle[2], 0.2 * model.leg_length), model.gravity)
    return capture_point(subtract(com_with_hand_load(model), middle), obs.com_velocity, omega)


@kernel
def _gravity_torque_on_hip(model: Record, leg: int) -> Vector:
    """The torque with which a stance hip holds up the trunk and the other leg, in N m."""
    chain, pose = model.chain[leg], model.pose[leg]
    moment = subtract(scale(vector(model.com), model.mass), mass_moment(chain, pose))
    about_hip = subtract(moment, scale(vector(pose.anchor[0]), model.mass - chain.mass.sum()))
    return cross(about_hip, scale(UP, model.gravity))


@kernel
def _set_knee_target(model: Record, obs: Record, leg: int, bend: float, share: float, force: Vector) -> None:
    """Bend a stance knee, in rad, with the torque that acts like `force` on the CoM, in N.

    `share` is the part of the gravity torque that is fed forward. A stance leg's chain is rooted at the
    foot, so the Jacobian transpose, `joint_torque`, changes sign.
    """
    chain, pose = model.chain[leg], model.pose[leg]
    load = min(obs.foot_force[3 * leg + 2], 1.0) * model.mass * model.gravity
    gravity_torque = knee_angle(chain, load * _straight_length(chain) / 2 * math.sin(bend / 2))
    torque = -share * gravity_torque - joint_torque(pose, chain.knee, vector(model.com), force)
    set_loaded_pd_target(model, obs, leg, chain.knee, knee_angle(chain, bend), 0.0, torque)


@kernel
def _set_ankle_targets(
    model: Record, obs: Record, memory: Record, params: Record, leg: int, heel_rise: float, force: Vector
) -> None:
    """Hold a stance foot on the slope, pitched by `heel_rise` rad, and apply `force` as the knee does."""
    pose, knee, com = model.pose[leg], model.chain[leg].knee, vector(model.com)
    foot = quaternion(pose.rotation[-1])
    tilt_error = rotation_error(attitude_on_slope(memory, heel_rise, to_euler(foot)[2]), foot)
    shank_rate = link_angular_velocity(model, obs, leg, knee)
    for k in range(knee + 1, len(pose.angles)):
        axis = vector(pose.axis[k])
        rate = -params.shank_following * dot(shank_rate, axis)  # a feedforward gain on the shank's rate
        angle = pose.angles[k] + params.ankle_stiffness * dot(tilt_error, axis)
        set_loaded_pd_target(model, obs, leg, k, angle, rate, -joint_torque(pose, k, com, force))


@kernel
def _levelling_bend(model: Record, leg: int, bend: float) -> float:
    """The knee bend that keeps the hips level, if the legs differ in length and the shorter has `bend`."""
    shorter = min(_straight_length(model.chain[0]), _straight_length(model.chain[1]))
    return 2 * math.acos(math.cos(bend / 2) * shorter / _straight_length(model.chain[leg]))


@kernel
def _straight_length(chain: Record) -> float:
    """From the hip to the ankle of a straight leg, in m."""
    return chain.anchor[0, 2] - chain.anchor[-1, 2]
