"""The stance legs of `raibert`, which act as one virtual leg under an inverted pendulum.

The virtual foot is the centre of pressure, which the load's distribution moves between the real feet. The
virtual leg's thrust holds the height, and its hip torque holds the attitude. Forces are the ground's on the
robot, in N, in the heading frame.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import UP, Vector, add, assign, clamp, cross, dot, norm, scale, subtract, vector
from ipgym.kinematics.chain import forward_kinematics, gravity_torque, joint_torque
from ipgym.kinematics.point_foot import joint_velocities_for

from ..common.joints import set_loaded_pd_target
from ..common.model import reset_ik_solution
from .model import EQUAL_WEIGHTS, LEGS, ground_height, mean_footprint, solve_covariance
from .timing import speed_error, time_to_lift

_MIN_THRUST, _MAX_THRUST = 0.3, 2.0  # body weights
_MIN_LOAD = 0.1  # of an equal share: the load on a foot as it lifts off, and the least on one while standing


@kernel
def height_control(model: Record, obs: Record, memory: Record, params: Record) -> float:
    """The virtual leg's upward thrust, in N: the weight, plus PD on the trunk's height over the ground."""
    error = model.height - params.sink + ground_height(memory, (0.0, 0.0))
    rate_error = _climb_rate(obs, memory) - obs.com_velocity[2]
    acceleration = params.height_stiffness * error + params.height_damping * rate_error
    return model.mass * model.gravity * clamp(1 + acceleration / model.gravity, _MIN_THRUST, _MAX_THRUST)


@kernel
def attitude_control(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """The virtual hip's torque on the trunk, in N m: PD to no roll, the slope's pitch and the yaw rate."""
    rates = obs.trunk_angular_velocity
    roll_error, pitch_error = -obs.trunk_attitude[0], -math.atan(memory.slope[0]) - obs.trunk_attitude[1]
    roll = model.inertia[0] * (params.roll_stiffness * roll_error - params.roll_damping * rates[0])
    pitch = model.inertia[1] * (params.pitch_stiffness * pitch_error - params.pitch_damping * rates[1])
    yaw = model.inertia[2] * params.turn_gain * (memory.command[2] - rates[2])
    return roll, pitch, yaw


@kernel
def drive_virtual_leg(
    model: Record, obs: Record, memory: Record, params: Record, thrust: float, torque: Vector
) -> None:
    """Set the stance legs' PD targets, so that together they give this upward `thrust` and hip `torque`.

    The virtual foot goes where it best corrects the speed, and its force is distributed over the real feet.
    """
    com = vector(model.com)
    height = max(com[2] - ground_height(memory, com), model.height / 2)

    # A force along the leg leaves the trunk's attitude alone. The hip's torque adds one across it.
    across = scale(cross(UP, torque), 1 / height)
    desired_force = add(scale(_com_acceleration(model, obs, memory, params), model.mass), scale(UP, thrust))
    desired_cop = subtract(com, scale(subtract(desired_force, across), height / thrust))
    shares = _distribute_load(model, memory, params, desired_cop)
    cop = mean_footprint(memory, shares)
    force = add(scale((com[0] - cop[0], com[1] - cop[1], height), thrust / height), across)

    yaw_force_per_metre = torque[2] / _radius_of_gyration(model, memory, shares) ** 2
    for leg in range(LEGS):
        if not memory.is_swinging[leg]:
            yaw_force = scale(cross(UP, subtract(vector(memory.footprint[leg]), cop)), yaw_force_per_metre)
            foot_force = _limit_to_friction_cone(memory, params, scale(add(force, yaw_force), shares[leg]))
            _apply_foot_force(model, obs, memory, leg, foot_force)


@kernel
def _climb_rate(obs: Record, memory: Record) -> float:
    """How fast the ground rises under the moving CoM, in m/s."""
    return memory.slope[0] * obs.com_velocity[0] + memory.slope[1] * obs.com_velocity[1]


@kernel
def _com_acceleration(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """The CoM's desired horizontal acceleration: to hold its speed around a turn, or to stop over the feet.

    While standing, this is a critically damped spring to the centre of the feet.
    """
    error = speed_error(obs, memory)
    if memory.is_stepping:
        centripetal = scale(cross(UP, vector(obs.com_velocity)), memory.command[2])
        return add(centripetal, (-params.speed_gain * error[0], -params.lateral_speed_gain * error[1], 0.0))
    x, y, _ = subtract(vector(model.com), mean_footprint(memory, EQUAL_WEIGHTS))
    return add(scale((x, y, 0.0), -(params.standing_gain**2) / 4), scale(error, -params.standing_gain))


@kernel
def _distribute_load(model: Record, memory: Record, params: Record, cop: Vector) -> Vector:
    """Each leg's share of the load: the most even that puts the centre of pressure at `cop`, or toward it.

    A leg that is about to lift off is unloaded gradually.
    """
    shares = model.load_shares
    for leg in range(LEGS):
        shares[leg] = 0.0 if memory.is_swinging[leg] else 1.0
        if memory.is_stepping and not memory.is_swinging[leg]:
            shares[leg] = min(time_to_lift(model, memory, leg) / params.handover + _MIN_LOAD, 1.0)
    shares /= max(shares.sum(), 1e-9)
    centre = mean_footprint(memory, shares)
    gradient = solve_covariance(model, memory, shares, subtract(cop, centre))
    min_load = params.least_load if memory.is_stepping else _MIN_LOAD
    for leg in range(LEGS):
        shares[leg] *= max(1 + dot(gradient, subtract(vector(memory.footprint[leg]), centre)), min_load)
    shares /= max(shares.sum(), 1e-9)
    return shares


@kernel
def _radius_of_gyration(model: Record, memory: Record, shares: Vector) -> float:
    """The load-weighted RMS distance of the feet from the virtual foot, in m: their lever arm in yaw."""
    cop, square = mean_footprint(memory, shares), (0.1 * model.leg_length) ** 2
    for leg in range(LEGS):
        x, y, _ = subtract(vector(memory.footprint[leg]), cop)
        square += shares[leg] * (x**2 + y**2)
    return math.sqrt(square)


@kernel
def _limit_to_friction_cone(memory: Record, params: Record, force: Vector) -> Vector:
    """This force, with no pull on the ground and no more shear along it than friction allows."""
    x, y = memory.slope[0], memory.slope[1]
    normal = scale((-x, -y, 1.0), 1 / math.sqrt(1 + x**2 + y**2))
    load = max(dot(force, normal), 0.0)
    shear = subtract(force, scale(normal, dot(force, normal)))
    kept = min(params.friction * load / max(norm(shear), 1e-9), 1.0)
    return add(scale(normal, load), scale(shear, kept))


@kernel
def _apply_foot_force(model: Record, obs: Record, memory: Record, leg: int, force: Vector) -> None:
    """Set a leg's PD targets so that the ground puts `force` on its foot, by the Jacobian transpose.

    The target rates are those that a steadily moving trunk would give the joints halfway through the control
    step, so that the actuators' own damping resists only the trunk's bouncing and rocking.
    """
    chain, pose, foot = model.chain[leg], model.pose[leg], vector(memory.footprint[leg])
    trunk_velocity = (obs.trunk_velocity[0], obs.trunk_velocity[1], _climb_rate(obs, memory))
    foot_velocity = subtract(cross(foot, scale(UP, memory.command[2])), trunk_velocity)  # from the trunk
    halfway, moved = reset_ik_solution(model, leg), scale(foot_velocity, model.dt / 2)
    assign(halfway.angles, add(vector(pose.angles), joint_velocities_for(pose, foot, moved)))
    forward_kinematics(chain, halfway)
    rates = joint_velocities_for(halfway, add(foot, moved), foot_velocity)
    for k in range(3):
        torque = gravity_torque(chain, pose, k, model.gravity) - joint_torque(pose, k, foot, force)
        set_loaded_pd_target(model, obs, leg, k, pose.angles[k], rates[k], torque)
