"""The loaded legs of `raibert`, which act as one virtual leg.

Its foot is the centre of pressure, which the sharing of the load moves about between the real feet. Its
thrust holds the height, and its hip holds the attitude. The rest is an inverted pendulum.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import UP, Vector, add, clamp, cross, dot, norm, put, scale, subtract, vector
from ipgym.kinematics.chain import gravity_torque, joint_torque, place
from ipgym.kinematics.point_foot import rates_for

from .figure import start_goal, steer
from .raibert_figure import EVENLY, LEGS, ground_height, middle_of, over_spread
from .raibert_gait import speed_error, time_to_lift

_THRUST_RANGE = (0.3, 2.0)  # body weights
_LIGHTEST = 0.1  # of an even share: the load on a foot as it lifts, and the least on one that stands still


@kernel
def support(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """Put the virtual foot where it best tunes the speed, and share that leg's force among the real ones."""
    com, thrust, torque = vector(figure.com), _thrust(figure, seen, m, p), _hip_torque(figure, seen, m, p)
    height = max(com[2] - ground_height(m, com), figure.height / 2)

    # Along the leg, a force leaves the trunk's attitude alone. The hip's torque adds one across it.
    across = scale(cross(UP, torque), 1 / height)
    wanted = add(scale(_acceleration(figure, seen, m, p), figure.mass), scale(UP, thrust))
    best_foot = subtract(com, scale(subtract(wanted, across), height / thrust))
    shares = _share_load(figure, m, p, best_foot)
    foot = middle_of(m, shares)
    force = add(scale((com[0] - foot[0], com[1] - foot[1], height), thrust / height), across)

    twist = torque[2] / _turning_arm(figure, m, shares) ** 2
    for leg in range(LEGS):
        if not m.is_swinging[leg]:
            turning = scale(cross(UP, subtract(vector(m.footprint[leg]), foot)), twist)
            _push_ground(figure, seen, m, leg, _grip(m, p, scale(add(force, turning), shares[leg])))


@kernel
def _thrust(figure: Record, seen: Record, m: Record, p: Record) -> float:
    """The upward force that holds the trunk's height over the ground."""
    low = figure.height - p.sink + ground_height(m, (0.0, 0.0))
    lift = p.height_stiffness * low + p.height_damping * (_climb(seen, m) - seen.com_velocity[2])
    return figure.mass * figure.gravity * clamp(1 + lift / figure.gravity, _THRUST_RANGE[0], _THRUST_RANGE[1])


@kernel
def _climb(seen: Record, m: Record) -> float:
    """How fast the slope rises under the moving mass."""
    return m.slope[0] * seen.com_velocity[0] + m.slope[1] * seen.com_velocity[1]


@kernel
def _hip_torque(figure: Record, seen: Record, m: Record, p: Record) -> Vector:
    """The torque that keeps the trunk level from side to side, along the slope, and on its heading."""
    spin = seen.trunk_angular_velocity
    roll, pitch = -seen.trunk_attitude[0], -math.atan(m.slope[0]) - seen.trunk_attitude[1]
    return (
        figure.inertia[0] * (p.roll_stiffness * roll - p.roll_damping * spin[0]),
        figure.inertia[1] * (p.pitch_stiffness * pitch - p.pitch_damping * spin[1]),
        figure.inertia[2] * p.turn_gain * (m.command[2] - spin[2]),
    )


@kernel
def _acceleration(figure: Record, seen: Record, m: Record, p: Record) -> Vector:
    """What the mass should do: keep its speed around the turn, or come to rest between the feet."""
    error = speed_error(seen, m)
    if m.is_stepping:
        bend = scale(cross(UP, vector(seen.com_velocity)), m.command[2])
        return add(bend, (-p.speed_gain * error[0], -p.lateral_speed_gain * error[1], 0.0))
    x, y, _ = subtract(vector(figure.com), middle_of(m, EVENLY))  # A critically damped spring acts on this.
    return add(scale((x, y, 0.0), -(p.standing_gain**2) / 4), scale(error, -p.standing_gain))


@kernel
def _share_load(figure: Record, m: Record, p: Record, goal: Vector) -> Vector:
    """Each leg's share of the load: the most even that puts the virtual foot at `goal`, or toward it."""
    shares = figure.shares
    for leg in range(LEGS):
        ready = min(time_to_lift(figure, m, leg) / p.handover + _LIGHTEST, 1.0) if m.is_stepping else 1.0
        shares[leg] = 0.0 if m.is_swinging[leg] else ready
    _normalise(shares)
    middle = middle_of(m, shares)
    tilt = over_spread(figure, m, shares, subtract(goal, middle))
    least = p.least_load if m.is_stepping else _LIGHTEST
    for leg in range(LEGS):
        shares[leg] *= max(1 + dot(tilt, subtract(vector(m.footprint[leg]), middle)), least)
    _normalise(shares)
    return shares


@kernel
def _normalise(shares: Vector) -> None:
    total = max(shares.sum(), 1e-9)
    for leg in range(LEGS):
        shares[leg] /= total


@kernel
def _turning_arm(figure: Record, m: Record, shares: Vector) -> float:
    """The loaded feet's radius of gyration about the virtual foot."""
    foot, square = middle_of(m, shares), (0.1 * figure.leg_length) ** 2
    for leg in range(LEGS):
        square += shares[leg] * ((m.footprint[leg, 0] - foot[0]) ** 2 + (m.footprint[leg, 1] - foot[1]) ** 2)
    return math.sqrt(square)


@kernel
def _grip(m: Record, p: Record, force: Vector) -> Vector:
    """This force, with no more shear along the ground than friction will bear."""
    normal = scale((-m.slope[0], -m.slope[1], 1.0), 1 / math.sqrt(1 + m.slope[0] ** 2 + m.slope[1] ** 2))
    load = max(dot(force, normal), 0.0)
    shear = subtract(force, scale(normal, dot(force, normal)))
    kept = min(p.friction * load / max(norm(shear), 1e-9), 1.0)
    return add(scale(normal, load), scale(shear, kept))


@kernel
def _push_ground(figure: Record, seen: Record, m: Record, leg: int, force: Vector) -> None:
    """Drive a leg so that the ground puts `force` on its foot.

    The joints are asked for the rates that a steady trunk would give them, so that the actuators' own
    damping resists only its bouncing and rocking. They are the rates halfway through the action.
    """
    chain, pose, foot = figure.chain[leg], figure.pose[leg], vector(m.footprint[leg])
    travel = (seen.trunk_velocity[0], seen.trunk_velocity[1], _climb(seen, m))
    ground = subtract(cross(foot, scale(UP, m.command[2])), travel)
    halfway, moved = start_goal(figure, leg), scale(ground, figure.period / 2)
    put(halfway.angles, add(vector(pose.angles), rates_for(pose, foot, moved)))
    place(chain, halfway)
    rates = rates_for(halfway, add(foot, moved), ground)
    for k in range(3):
        torque = gravity_torque(chain, pose, k, figure.gravity) - joint_torque(pose, k, foot, force)
        steer(figure, leg, k, pose.angles[k], rates[k], torque)
