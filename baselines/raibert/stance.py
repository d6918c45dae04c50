"""The loaded legs of `raibert`, which act as one virtual leg.

Its foot is the centre of pressure, which the sharing of the load moves about between the real feet. Its
thrust holds the height, and its hip holds the attitude. The rest is an inverted pendulum.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import UP, Vector, add, assign, clamp, cross, dot, norm, scale, subtract, vector
from ipgym.kinematics.chain import forward_kinematics, gravity_torque, joint_torque
from ipgym.kinematics.point_foot import joint_velocities_for

from ..common.model import ik_pose, set_swing_target
from .model import EVENLY, LEGS, ground_height, middle_of, over_spread
from .timing import speed_error, time_to_lift

_THRUST_RANGE = (0.3, 2.0)  # body weights
_LIGHTEST = 0.1  # of an even share: the load on a foot as it lifts, and the least on one that stands still


@kernel
def support(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Put the virtual foot where it best tunes the speed, and share that leg's force among the real ones."""
    com, thrust, torque = (
        vector(model.com),
        _thrust(model, obs, memory, params),
        _hip_torque(model, obs, memory, params),
    )
    height = max(com[2] - ground_height(memory, com), model.height / 2)

    # Along the leg, a force leaves the trunk's attitude alone. The hip's torque adds one across it.
    across = scale(cross(UP, torque), 1 / height)
    wanted = add(scale(_acceleration(model, obs, memory, params), model.mass), scale(UP, thrust))
    best_foot = subtract(com, scale(subtract(wanted, across), height / thrust))
    shares = _share_load(model, memory, params, best_foot)
    foot = middle_of(memory, shares)
    force = add(scale((com[0] - foot[0], com[1] - foot[1], height), thrust / height), across)

    twist = torque[2] / _turning_arm(model, memory, shares) ** 2
    for leg in range(LEGS):
        if not memory.is_swinging[leg]:
            turning = scale(cross(UP, subtract(vector(memory.footprint[leg]), foot)), twist)
            _push_ground(
                model, obs, memory, leg, _grip(memory, params, scale(add(force, turning), shares[leg]))
            )


@kernel
def _thrust(model: Record, obs: Record, memory: Record, params: Record) -> float:
    """The upward force that holds the trunk's height over the ground."""
    low = model.height - params.sink + ground_height(memory, (0.0, 0.0))
    lift = params.height_stiffness * low + params.height_damping * (_climb(obs, memory) - obs.com_velocity[2])
    return model.mass * model.gravity * clamp(1 + lift / model.gravity, _THRUST_RANGE[0], _THRUST_RANGE[1])


@kernel
def _climb(obs: Record, memory: Record) -> float:
    """How fast the slope rises under the moving mass."""
    return memory.slope[0] * obs.com_velocity[0] + memory.slope[1] * obs.com_velocity[1]


@kernel
def _hip_torque(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """The torque that keeps the trunk level from side to side, along the slope, and on its heading."""
    spin = obs.trunk_angular_velocity
    roll, pitch = -obs.trunk_attitude[0], -math.atan(memory.slope[0]) - obs.trunk_attitude[1]
    return (
        model.inertia[0] * (params.roll_stiffness * roll - params.roll_damping * spin[0]),
        model.inertia[1] * (params.pitch_stiffness * pitch - params.pitch_damping * spin[1]),
        model.inertia[2] * params.turn_gain * (memory.command[2] - spin[2]),
    )


@kernel
def _acceleration(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """What the mass should do: keep its speed around the turn, or come to rest between the feet."""
    error = speed_error(obs, memory)
    if memory.is_stepping:
        bend = scale(cross(UP, vector(obs.com_velocity)), memory.command[2])
        return add(bend, (-params.speed_gain * error[0], -params.lateral_speed_gain * error[1], 0.0))
    x, y, _ = subtract(
        vector(model.com), middle_of(memory, EVENLY)
    )  # A critically damped spring acts on this.
    return add(scale((x, y, 0.0), -(params.standing_gain**2) / 4), scale(error, -params.standing_gain))


@kernel
def _share_load(model: Record, memory: Record, params: Record, goal: Vector) -> Vector:
    """Each leg's share of the load: the most even that puts the virtual foot at `goal`, or toward it."""
    shares = model.shares
    for leg in range(LEGS):
        ready = (
            min(time_to_lift(model, memory, leg) / params.handover + _LIGHTEST, 1.0)
            if memory.is_stepping
            else 1.0
        )
        shares[leg] = 0.0 if memory.is_swinging[leg] else ready
    _normalise(shares)
    middle = middle_of(memory, shares)
    tilt = over_spread(model, memory, shares, subtract(goal, middle))
    least = params.least_load if memory.is_stepping else _LIGHTEST
    for leg in range(LEGS):
        shares[leg] *= max(1 + dot(tilt, subtract(vector(memory.footprint[leg]), middle)), least)
    _normalise(shares)
    return shares


@kernel
def _normalise(shares: Vector) -> None:
    total = max(shares.sum(), 1e-9)
    for leg in range(LEGS):
        shares[leg] /= total


@kernel
def _turning_arm(model: Record, memory: Record, shares: Vector) -> float:
    """The loaded feet's radius of gyration about the virtual foot."""
    foot, square = middle_of(memory, shares), (0.1 * model.leg_length) ** 2
    for leg in range(LEGS):
        square += shares[leg] * (
            (memory.footprint[leg, 0] - foot[0]) ** 2 + (memory.footprint[leg, 1] - foot[1]) ** 2
        )
    return math.sqrt(square)


@kernel
def _grip(memory: Record, params: Record, force: Vector) -> Vector:
    """This force, with no more shear along the ground than friction will bear."""
    normal = scale(
        (-memory.slope[0], -memory.slope[1], 1.0),
        1 / math.sqrt(1 + memory.slope[0] ** 2 + memory.slope[1] ** 2),
    )
    load = max(dot(force, normal), 0.0)
    shear = subtract(force, scale(normal, dot(force, normal)))
    kept = min(params.friction * load / max(norm(shear), 1e-9), 1.0)
    return add(scale(normal, load), scale(shear, kept))


@kernel
def _push_ground(model: Record, obs: Record, memory: Record, leg: int, force: Vector) -> None:
    """Drive a leg so that the ground puts `force` on its foot.

    The joints are asked for the rates that a steady trunk would give them, so that the actuators' own
    damping resists only its bouncing and rocking. They are the rates halfway through the action.
    """
    chain, pose, foot = model.chain[leg], model.pose[leg], vector(memory.footprint[leg])
    travel = (obs.trunk_velocity[0], obs.trunk_velocity[1], _climb(obs, memory))
    ground = subtract(cross(foot, scale(UP, memory.command[2])), travel)
    halfway, moved = ik_pose(model, leg), scale(ground, model.dt / 2)
    assign(halfway.angles, add(vector(pose.angles), joint_velocities_for(pose, foot, moved)))
    forward_kinematics(chain, halfway)
    rates = joint_velocities_for(halfway, add(foot, moved), ground)
    for k in range(3):
        torque = gravity_torque(chain, pose, k, model.gravity) - joint_torque(pose, k, foot, force)
        set_swing_target(model, leg, k, pose.angles[k], rates[k], torque)
