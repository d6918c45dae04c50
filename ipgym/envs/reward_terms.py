"""The built-in reward terms. A bonus lies in [0, 1] and a cost in [-1, 0], so every weight is positive.

Tolerances are in the body's own units (leg length, speed scale), so that they suit any size. The first line
of each docstring goes into `docs/envs.md`.
"""

import math

from ipgym.balance.pendulum import MOST_STEPS
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import along
from ipgym.core.vectors import ZERO, add, clamp, ground_distance, norm, scale, vector
from ipgym.simulation.pendulum import pendulum_frequency, support_margin

SWING_SHARE = 0.42  # of a stride
_SWING_HEIGHT = 0.08  # of the leg's length

PLAIN_WEIGHTS = {
    "alive": 0.2,
    "velocity": 1.5,
    "heading": 0.4,
    "upright": 0.4,
    "height": 0.3,
    "gait": 1.0,
    "swing_height": 0.5,
    "foot_slip": 0.5,
    "effort": 1.0,
    "action_rate": 0.3,
    "foot_impact": 0.0,
    "quick_step": 0.0,
    "stance_knee": 0.0,
}

PENDULUM_WEIGHTS = {
    "capture_point": 0.2,
    "foot_placement": 0.1,
    "orbital_energy": 0.1,
    "angular_momentum": 0.2,
    "zmp_margin": 0.0,
    "cart_table_zmp": 0.0,
    "capture_margin": 0.0,
    "steps_to_capture": 0.0,
    "foot_cop": 0.0,
    "support_polygon": 0.0,
    "gait_polar": 0.0,
}

WEIGHTS = PLAIN_WEIGHTS | PENDULUM_WEIGHTS

PRESETS = {"default": WEIGHTS, "plain": PLAIN_WEIGHTS}


@kernel
def score(states: Array, boxed: Boxed, terms: Array, rows: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if not rows[i]:
            continue
        s, out = states[i], terms[i]
        out.alive = alive(s)
        out.velocity = velocity(s, body)
        out.heading = heading(s)
        out.upright = upright(s)
        out.height = height(s, body)
        out.gait = gait(s, body)
        out.swing_height = swing_height(s, body)
        out.foot_slip = foot_slip(s, body)
        out.effort = effort(s, body)
        out.action_rate = action_rate(s)
        out.foot_impact = foot_impact(s, body)
        out.quick_step = quick_step(s, body)
        out.stance_knee = stance_knee(s, body)
        out.capture_point = capture_point(s, body)
        out.foot_placement = foot_placement(s, body)
        out.orbital_energy = orbital_energy(s, body)
        out.angular_momentum = angular_momentum(s, body)
        out.zmp_margin = zmp_margin(s, body)
        out.cart_table_zmp = cart_table_zmp(s, body)
        out.capture_margin = capture_margin(s, body)
        out.steps_to_capture = steps_to_capture(s)
        out.foot_cop = foot_cop(s, body)
        out.support_polygon = support_polygon(s, body)
        out.gait_polar = gait_polar(s, body)


@kernel
def alive(s: Record) -> float:
    """Bonus: not having fallen."""
    return 0.0 if s.fallen else 1.0


@kernel
def velocity(s: Record, body: Record) -> float:
    """Bonus: the centre of mass moves as commanded."""
    error = ground_distance(along(s.facing, vector(s.com_velocity)), vector(s.command))
    return near(error, 0.1 * body.speed_scale)


@kernel
def heading(s: Record) -> float:
    """Bonus: the trunk faces where the commanded turns have led."""
    return near(s.heading_error, 0.25)


@kernel
def upright(s: Record) -> float:
    """Bonus: the trunk is upright."""
    return near(math.hypot(s.trunk_angles[0], s.trunk_angles[1]), 0.15)


@kernel
def height(s: Record, body: Record) -> float:
    """Bonus: the trunk is at its nominal height."""
    return near(s.trunk_position[2] - s.support_height - body.trunk_height, 0.04 * body.leg_length)


@kernel
def gait(s: Record, body: Record) -> float:
    """Bonus: each foot is loaded or free as the gait clock says; all are down for a command of zero."""
    feet, agreeing = len(s.foot_contact), 0
    for foot in range(feet):
        agreeing += s.foot_contact[foot] != (_swing_lift(s, body, foot) > 0)
    return agreeing / feet


@kernel
def swing_height(s: Record, body: Record) -> float:
    """Bonus: the feet rise and fall with the gait clock."""
    error = 0.0
    for foot in range(len(s.foot_contact)):
        goal = _SWING_HEIGHT * body.leg_length * _swing_lift(s, body, foot)
        error += abs(s.foot_position[foot, 2] - s.foot_ground[foot] - goal)
    return near(error, 0.04 * body.leg_length)


@kernel
def foot_slip(s: Record, body: Record) -> float:
    """Cost: a loaded foot slides."""
    return near(sum(s.foot_slip), 0.1 * body.speed_scale) - 1  # .sum() would load SciPy at each start.


@kernel
def effort(s: Record, body: Record) -> float:
    """Cost: the mean square of the torques, as shares of their limits."""
    total = 0.0
    for joint in range(len(s.joint_torques)):
        total += min((s.joint_torques[joint] / body.torque_limits[joint]) ** 2, 1.0)
    return -total / len(s.joint_torques)


@kernel
def action_rate(s: Record) -> float:
    """Cost: the action differs from the one before."""
    total = 0.0
    for joint in range(len(s.action)):
        total += (s.action[joint] - s.previous_action[joint]) ** 2
    return near(math.sqrt(total / len(s.action)), 0.2) - 1


@kernel
def foot_impact(s: Record, body: Record) -> float:
    """Cost: the ground pushes a foot with over 1.3 body weights."""
    largest = 0.0
    for force in s.foot_force:
        largest = max(largest, norm(vector(force)) / (body.mass * body.gravity))
    return -clamp(largest - 1.3, 0.0, 1.0)


@kernel
def quick_step(s: Record, body: Record) -> float:
    """Cost: a foot lands after under 85% of a usual stride. It sets a pace without the gait clock."""
    haste = 0.0
    for foot in range(len(s.touchdown)):
        if s.touchdown[foot]:
            haste = max(haste, 1 - s.stride_time[foot] / (0.85 * 2 * body.usual_step_time))
    return -haste


@kernel
def stance_knee(s: Record, body: Record) -> float:
    """Cost: the stance knee is bent further than in the nominal pose."""
    knee = body.knees[s.stance_foot]
    return near(max(abs(s.joint_angles[knee]) - abs(body.nominal_pose[knee]), 0.0), 0.3) - 1


@kernel
def capture_point(s: Record, body: Record) -> float:
    """Bonus: the capture point leads the middle of the feet by `command / omega`."""
    middle = ZERO
    for sole in s.foot_position:
        middle = add(middle, scale(vector(sole), 1 / len(s.foot_position)))
    lead = along(s.facing, (s.capture_point[0] - middle[0], s.capture_point[1] - middle[1], 0.0))
    goal = scale(vector(s.command), 1 / pendulum_frequency(s, body))
    return near(ground_distance(lead, goal), 0.15 * body.leg_length)


@kernel
def foot_placement(s: Record, body: Record) -> float:
    """Bonus: the last foot landed near the step target, less the lead that keeps the commanded speed."""
    return near(s.placement_error, 0.15 * body.leg_length)


@kernel
def orbital_energy(s: Record, body: Record) -> float:
    """Bonus: the forward orbital energy is that of passing over the foot at the commanded speed."""
    return near(s.orbital_energy[0] - s.command[0] ** 2 / 2, 0.025 * body.speed_scale**2)


@kernel
def angular_momentum(s: Record, body: Record) -> float:
    """Bonus: there is little angular momentum about the centre of mass."""
    return near(norm(vector(s.angular_momentum)), 0.04 * body.mass * body.leg_length * body.speed_scale)


@kernel
def zmp_margin(s: Record, body: Record) -> float:
    """Bonus: the ZMP is deep inside the support polygon."""
    return clamp(s.zmp_margin / (0.5 * body.support_scale), 0.0, 1.0)


@kernel
def cart_table_zmp(s: Record, body: Record) -> float:
    """Bonus: the cart-table ZMP is in the support polygon, or near it."""
    return near(min(support_margin(s, body, s.cart_table_zmp), 0.0), body.support_scale)


@kernel
def capture_margin(s: Record, body: Record) -> float:
    """Bonus: the capture point is in the support polygon, or near it."""
    return near(min(s.capture_margin, 0.0), 0.25 * body.leg_length)


@kernel
def steps_to_capture(s: Record) -> float:
    """Bonus: few steps would stop the body."""
    return 1 - s.steps_to_capture / MOST_STEPS


@kernel
def foot_cop(s: Record, body: Record) -> float:
    """Bonus: the stance foot's centre of pressure is near the middle of its sole."""
    foot = s.stance_foot
    offset = ground_distance(s.foot_cop[foot], s.foot_position[foot])
    return near(offset, body.support_scale) if s.foot_contact[foot] else 0.0


@kernel
def support_polygon(s: Record, body: Record) -> float:
    """Bonus: the support polygon's area, up to that of one sole; in the plane, its length."""
    polygon, area = s.support_polygon, 0.0
    if body.is_planar:
        return min(ground_distance(polygon[0], polygon[-1]) / (2 * body.support_scale), 1.0)
    for k in range(2, s.support_size):
        ax, ay = polygon[k - 1, 0] - polygon[0, 0], polygon[k - 1, 1] - polygon[0, 1]
        bx, by = polygon[k, 0] - polygon[0, 0], polygon[k, 1] - polygon[0, 1]
        area += (ax * by - ay * bx) / 2
    return clamp(area / (math.pi * body.support_scale**2), 0.0, 1.0)


@kernel
def gait_polar(s: Record, body: Record) -> float:
    """Bonus: the thighs' polar radius is that of usual steps at the commanded speed."""
    return near(s.gait_polar[0] - abs(s.command[0]) * body.usual_step_time / body.leg_length, 0.3)


@kernel
def near(error: float, tolerance: float) -> float:
    """1 for no error and 1/2 at the tolerance. Its long tail still guides a policy that is far off."""
    return 1 / (1 + (error / tolerance) ** 2)


@kernel
def _swing_lift(s: Record, body: Record, foot: int) -> float:
    """How high the gait clock wants this foot, from 0 in stance to 1 at mid-swing."""
    phase = (s.clock + body.foot_phase[foot]) % 1.0
    is_swinging = phase < SWING_SHARE and vector(s.command) != ZERO
    return math.sin(math.pi * phase / SWING_SHARE) if is_swinging else 0.0
