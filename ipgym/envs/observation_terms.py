"""The built-in observation terms. Vectors are in the heading frame: forward, left, up."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import along
from ipgym.core.vectors import Vector, put, scale, subtract, vector
from ipgym.simulation.state import SCAN_ROWS, Field

PLAIN_TERMS = {
    "joint_angles": Field(("joints",), "rad"),
    "joint_rates": Field(("joints",), "rad/s"),
    "trunk_height": Field((1,), "over the support, m"),
    "trunk_attitude": Field((2,), "roll and pitch, rad"),
    "trunk_velocity": Field((3,), "of the point between the hips, m/s"),
    "trunk_angular_velocity": Field((3,), "rad/s"),
    "foot_contact": Field(("feet",), "1 for a loaded foot"),
    "foot_force": Field(("feet", 3), "in body weights"),
    "command": Field((3,), "forward m/s, leftward m/s, turn rad/s"),
    "heading_error": Field((1,), "the integral of the commanded turn, less the heading, rad"),
    "last_action": Field(("joints",), "clipped; 0 after a reset"),
    "first_step": Field((1,), "1 just after a reset"),
    "gait_clock": Field(
        (2,), "cosine and sine of a phase that starts at random and turns once a usual stride"
    ),
}

PENDULUM_TERMS = {
    "com": Field((3,), "from the middle of the stance foot, m"),
    "com_velocity": Field((3,), "m/s"),
    "angular_momentum": Field((3,), "over the mass, m²/s"),
    "foot_cop": Field(("feet", 2), "from the centre of mass, m"),
    "zmp": Field((2,), "from the centre of mass, m"),
    "zmp_valid": Field((1,), "0 in flight"),
    "cart_table_zmp": Field((2,), "from the centre of mass, m"),
    "capture_point": Field((2,), "from the middle of the stance foot, m"),
    "zmp_margin": Field((1,), "m"),
    "capture_margin": Field((1,), "m"),
    "step_target": Field((2,), "from the centre of mass, m"),
    "orbital_energy": Field((2,), "J/kg"),
    "steps_to_capture": Field((1,), "0 to 5"),
    "gait_polar": Field((3,), "r, and the cosine and sine of phi"),
}

OPTIONAL_TERMS = {
    "support_polygon": Field(("points", 2), "from the centre of mass, starting at the hindmost vertex, m"),
    "support_size": Field((1,), "its number of vertices"),
    "height_scan": Field(
        (SCAN_ROWS, "scan columns"),
        "the ground over the support, m: from 0.4 leg lengths behind the trunk to 1.4 ahead, "
        "each row from 0.3 right to 0.3 left",
    ),
}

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
"""Each term's standard deviation at a `sensor_noise` of 1. Flags, counts and commands have none."""

TERMS = PLAIN_TERMS | PENDULUM_TERMS | OPTIONAL_TERMS

PRESETS = {"default": [*PLAIN_TERMS, *PENDULUM_TERMS], "plain": [*PLAIN_TERMS]}


@kernel
def observe(states: Array, boxed: Boxed, terms: Array, rows: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if rows[i]:
            _observe_body(states[i], body, terms[i])
            _observe_task(states[i], terms[i])
            observe_pendulum(states[i], body, terms[i])
            observe_polygon(states[i], terms[i])
            _observe_ground(states[i], terms[i])


@kernel
def _observe_body(s: Record, body: Record, out: Record) -> None:
    put(out.joint_angles, s.joint_angles)
    put(out.joint_rates, s.joint_rates)
    out.trunk_height[0] = s.trunk_position[2] - s.support_height
    put(out.trunk_attitude, vector(s.trunk_angles))
    put(out.trunk_velocity, along(s.facing, vector(s.trunk_velocity)))
    put(out.trunk_angular_velocity, along(s.facing, vector(s.trunk_angular_velocity)))
    observe_feet(s, body, out)


@kernel
def observe_feet(s: Record, body: Record, out: Record) -> None:
    put(out.foot_contact, s.foot_contact)
    for foot in range(len(s.foot_contact)):
        force = along(s.facing, vector(s.foot_force[foot]))
        put(out.foot_force[foot], scale(force, 1 / (body.mass * body.gravity)))


@kernel
def _observe_task(s: Record, out: Record) -> None:
    put(out.command, vector(s.command))
    out.heading_error[0] = s.heading_error
    put(out.last_action, s.action)
    out.first_step[0] = s.steps == 0
    put(out.gait_clock, (math.cos(math.tau * s.clock), math.sin(math.tau * s.clock)))


@kernel
def observe_pendulum(s: Record, body: Record, out: Record) -> None:
    com, stance = vector(s.com), vector(s.foot_position[s.stance_foot])
    put(out.com, along(s.facing, subtract(com, stance)))
    put(out.com_velocity, along(s.facing, vector(s.com_velocity)))
    put(out.angular_momentum, along(s.facing, scale(vector(s.angular_momentum), 1 / body.mass)))
    for foot in range(len(s.foot_contact)):
        put(out.foot_cop[foot], _seen_from(s, com, s.foot_cop[foot]))
    put(out.zmp, _seen_from(s, com, s.zmp))
    out.zmp_valid[0] = s.zmp_valid
    put(out.cart_table_zmp, _seen_from(s, com, s.cart_table_zmp))
    put(out.capture_point, _seen_from(s, stance, s.capture_point))
    out.zmp_margin[0] = s.zmp_margin
    out.capture_margin[0] = s.capture_margin
    put(out.step_target, _seen_from(s, com, s.step_target))
    put(out.orbital_energy, s.orbital_energy)
    out.steps_to_capture[0] = s.steps_to_capture
    put(out.gait_polar, (s.gait_polar[0], math.cos(s.gait_polar[1]), math.sin(s.gait_polar[1])))


@kernel
def observe_polygon(s: Record, out: Record) -> None:
    """The hull starts at a vertex that depends on the yaw, so start again from the hindmost."""
    com, size = vector(s.com), max(s.support_size, 1)
    first = 0
    for vertex in range(1, size):
        if _seen_from(s, com, s.support_polygon[vertex])[0] < _seen_from(s, com, s.support_polygon[first])[0]:
            first = vertex
    for slot in range(len(s.support_polygon)):
        vertex = (first + min(slot, size - 1)) % size
        put(out.support_polygon[slot], _seen_from(s, com, s.support_polygon[vertex]))
    out.support_size[0] = s.support_size


@kernel
def _observe_ground(s: Record, out: Record) -> None:
    for row in range(SCAN_ROWS):
        for column in range(s.ground_scan.shape[1]):
            out.height_scan[row, column] = s.ground_scan[row, column] - s.support_height


@kernel
def _seen_from(s: Record, origin: Vector, point: Vector) -> Vector:
    return along(s.facing, (point[0] - origin[0], point[1] - origin[1], 0.0))
