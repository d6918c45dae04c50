"""The built-in observation terms. Vectors are in the heading frame (forward, left, up), or the trunk's."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import from_euler, inverse, rotate, to_heading_frame
from ipgym.core.vectors import Vector, assign, scale, subtract, vector
from ipgym.simulation.state import SCAN_ROWS, Field

PLAIN_TERMS = {
    "joint_angles": Field(("joints",), "rad"),
    "joint_rates": Field(("joints",), "rad/s"),
    "trunk_height": Field((1,), "above the support, m"),
    "trunk_attitude": Field((2,), "roll and pitch, rad"),
    "trunk_velocity": Field((3,), "the velocity of the point between the hips, m/s"),
    "trunk_angular_velocity": Field((3,), "rad/s"),
    "foot_contact": Field(("feet",), "1 for a loaded foot"),
    "foot_force": Field(("feet", 3), "the ground's force on each foot, in robot weights"),
    "command": Field((3,), "forward m/s, leftward m/s, turn rad/s"),
    "heading_error": Field((1,), "the integral of the commanded turn minus the heading, rad"),
    "last_action": Field(("joints",), "clipped to [-1, 1]; 0 after a reset"),
    "first_step": Field((1,), "1 just after a reset"),
    "gait_clock": Field((2,), "cosine and sine of a phase: one turn per nominal stride, from a random start"),
}

PENDULUM_TERMS = {
    "com": Field((3,), "the centre of mass (CoM), from the middle of the stance foot, m"),
    "com_velocity": Field((3,), "m/s"),
    "angular_momentum": Field((3,), "about the CoM, divided by the mass, m²/s"),
    "foot_cop": Field(("feet", 2), "each foot's centre of pressure, from the CoM, m"),
    "zmp": Field((2,), "the zero-moment point, from the CoM, m"),
    "zmp_valid": Field((1,), "0 in flight"),
    "cart_table_zmp": Field((2,), "the cart-table model's ZMP, from the CoM, m"),
    "capture_point": Field((2,), "also called the DCM; from the middle of the stance foot, m"),
    "zmp_margin": Field((1,), "how far inside the support polygon the ZMP is, m"),
    "capture_margin": Field((1,), "the same for the capture point, m"),
    "step_target": Field((2,), "where to step to stop, from the CoM, m"),
    "orbital_energy": Field((2,), "forward and leftward, J/kg"),
    "steps_to_capture": Field((1,), "the fewest steps that stop the robot, 0 to 5"),
    "gait_polar": Field((3,), "the thighs' phase portrait: r, and the cosine and sine of phi"),
}

OPTIONAL_TERMS = {
    "support_polygon": Field(("points", 2), "its vertices from the CoM, starting at the rearmost, m"),
    "support_size": Field((1,), "its number of vertices"),
    "height_scan": Field(
        (SCAN_ROWS, "scan columns"),
        "the ground's height above the support, m: rows from 0.4 leg lengths behind the trunk to 1.4 "
        "ahead, each from 0.3 right to 0.3 left",
    ),
}

BODY_FRAME_TERMS = {
    "base_ang_vel": Field((3,), "what a gyroscope on the trunk reads, in the trunk's frame, rad/s"),
    "projected_gravity": Field((3,), "the direction of gravity in the trunk's frame, a unit vector"),
    "joint_pos": Field(("joints",), "`joint_angles` minus the nominal pose, rad"),
    "joint_vel": Field(("joints",), "`joint_rates`, rad/s"),
}
"""What an IMU and encoders give, under a policy description's names. A user's term may take such a name."""

NOISE = {
    "joint_angles": 0.003,
    "joint_rates": 0.1,
    "trunk_height": 0.005,
    "trunk_attitude": 0.005,
    "trunk_velocity": 0.03,
    "trunk_angular_velocity": 0.03,
    "foot_force": 0.01,
    "heading_error": 0.005,
    "com_velocity": 0.03,
    "angular_momentum": 0.003,
    "capture_point": 0.01,
    "capture_margin": 0.01,
    "cart_table_zmp": 0.02,
    "step_target": 0.01,
    "orbital_energy": 0.02,
    "gait_polar": 0.02,
} | dict.fromkeys(["com", "foot_cop", "zmp", "zmp_margin", "support_polygon", "height_scan"], 0.005)
NOISE |= {
    "base_ang_vel": NOISE["trunk_angular_velocity"],
    "projected_gravity": NOISE["trunk_attitude"],
    "joint_pos": NOISE["joint_angles"],
    "joint_vel": NOISE["joint_rates"],
}
"""Each term's standard deviation at a `sensor_noise` of 1. Flags, counts and commands have none."""

TERMS = PLAIN_TERMS | PENDULUM_TERMS | OPTIONAL_TERMS | BODY_FRAME_TERMS

HISTORY = "history"
"""The term that holds the earlier observations, newest first."""

PROPRIOCEPTIVE = "proprioceptive"

PRESETS = {
    "default": [*PLAIN_TERMS, *PENDULUM_TERMS],
    "plain": [*PLAIN_TERMS],
    PROPRIOCEPTIVE: [*BODY_FRAME_TERMS, "command", "last_action", "gait_clock"],
}


@kernel(inline=True, nogil=True)
def observe(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    """Write every term of `TERMS` into these envs' records in `terms`."""
    robot = boxed[()]
    for i in range(len(states)):
        if env_mask[i]:
            _observe_robot(states[i], terms[i])
            _observe_task(states[i], terms[i])
            observe_balance(states[i], robot, terms[i])
            _observe_ground(states[i], terms[i])
            _observe_body_frame(states[i], robot, terms[i])


@kernel(inline=True)
def _observe_robot(state: Record, out: Record) -> None:
    assign(out.joint_angles, state.joint_angles)
    assign(out.joint_rates, state.joint_rates)
    out.trunk_height[0] = state.trunk_position[2] - state.support_height
    assign(out.trunk_attitude, vector(state.trunk_angles))
    assign(out.trunk_velocity, to_heading_frame(state.facing, vector(state.trunk_velocity)))
    assign(out.trunk_angular_velocity, to_heading_frame(state.facing, vector(state.trunk_angular_velocity)))


@kernel(inline=True)
def _observe_body_frame(state: Record, robot: Record, out: Record) -> None:
    roll, pitch, yaw = vector(state.trunk_angles)
    to_trunk = inverse(from_euler(roll, pitch, yaw))
    assign(out.base_ang_vel, rotate(to_trunk, vector(state.trunk_angular_velocity)))
    assign(out.projected_gravity, rotate(to_trunk, (0.0, 0.0, -1.0)))
    for joint in range(len(state.joint_angles)):
        out.joint_pos[joint] = state.joint_angles[joint] - robot.nominal_pose[joint]
    assign(out.joint_vel, state.joint_rates)


@kernel(inline=True)
def observe_balance(state: Record, robot: Record, out: Record) -> None:
    """Write the terms that any legged robot has: the feet's contacts and forces, and the pendulum's."""
    assign(out.foot_contact, state.foot_contact)
    for foot in range(len(state.foot_contact)):
        force = to_heading_frame(state.facing, vector(state.foot_force[foot]))
        assign(out.foot_force[foot], scale(force, 1 / (robot.mass * robot.gravity)))
    _observe_pendulum(state, robot, out)
    _observe_polygon(state, out)


@kernel(inline=True)
def _observe_task(state: Record, out: Record) -> None:
    assign(out.command, vector(state.command))
    out.heading_error[0] = state.heading_error
    assign(out.last_action, state.action)
    out.first_step[0] = state.steps == 0
    assign(out.gait_clock, (math.cos(math.tau * state.clock), math.sin(math.tau * state.clock)))


@kernel(inline=True)
def _observe_pendulum(state: Record, robot: Record, out: Record) -> None:
    """Write the terms of `PENDULUM_TERMS`."""
    com, stance = vector(state.com), vector(state.foot_position[state.stance_foot])
    assign(out.com, to_heading_frame(state.facing, subtract(com, stance)))
    assign(out.com_velocity, to_heading_frame(state.facing, vector(state.com_velocity)))
    momentum_per_kg = scale(vector(state.angular_momentum), 1 / robot.mass)
    assign(out.angular_momentum, to_heading_frame(state.facing, momentum_per_kg))
    for foot in range(len(state.foot_contact)):
        assign(out.foot_cop[foot], _offset_from(state, com, state.foot_cop[foot]))
    assign(out.zmp, _offset_from(state, com, state.zmp))
    out.zmp_valid[0] = state.zmp_valid
    assign(out.cart_table_zmp, _offset_from(state, com, state.cart_table_zmp))
    assign(out.capture_point, _offset_from(state, stance, state.capture_point))
    out.zmp_margin[0] = state.zmp_margin
    out.capture_margin[0] = state.capture_margin
    assign(out.step_target, _offset_from(state, com, state.step_target))
    assign(out.orbital_energy, state.orbital_energy)
    out.steps_to_capture[0] = state.steps_to_capture
    radius, angle = state.gait_polar[0], state.gait_polar[1]
    assign(out.gait_polar, (radius, math.cos(angle), math.sin(angle)))


@kernel(inline=True)
def _observe_polygon(state: Record, out: Record) -> None:
    """Write the support polygon from its rearmost vertex, since the hull's first one depends on the yaw."""
    com, size = vector(state.com), max(state.support_size, 1)
    polygon, first = state.support_polygon, 0
    for vertex in range(1, size):
        if _offset_from(state, com, polygon[vertex])[0] < _offset_from(state, com, polygon[first])[0]:
            first = vertex
    for slot in range(len(polygon)):
        vertex = (first + min(slot, size - 1)) % size
        assign(out.support_polygon[slot], _offset_from(state, com, polygon[vertex]))
    out.support_size[0] = state.support_size


@kernel(inline=True)
def _observe_ground(state: Record, out: Record) -> None:
    for row in range(SCAN_ROWS):
        for column in range(state.ground_scan.shape[1]):
            out.height_scan[row, column] = state.ground_scan[row, column] - state.support_height


@kernel(inline=True)
def _offset_from(state: Record, origin: Vector, point: Vector) -> Vector:
    """The horizontal offset of `point` from `origin`, in the heading frame."""
    return to_heading_frame(state.facing, (point[0] - origin[0], point[1] - origin[1], 0.0))
