"""The built-in reward terms. A bonus lies in [0, 1] and a cost in [-1, 0], so every weight is positive.

Tolerances are in the body's own units (leg length, speed scale), so that they suit any size. The first line
of each docstring goes into `docs/envs.md`.
"""

import math

from ipgym.balance.pendulum import MOST_STEPS
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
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


@kernel(inline=True)
def score(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state, out = states[i], terms[i]
        out.alive = alive(state)
        out.velocity = velocity(state, body)
        out.heading = heading(state)
        out.upright = upright(state)
        out.height = height(state, body)
        out.gait = gait(state, body)
        out.swing_height = swing_height(state, body)
        out.foot_slip = foot_slip(state, body)
        out.effort = effort(state, body)
        out.action_rate = action_rate(state)
        out.foot_impact = foot_impact(state, body)
        out.quick_step = quick_step(state, body)
        out.stance_knee = stance_knee(state, body)
        out.capture_point = capture_point(state, body)
        out.foot_placement = foot_placement(state, body)
        out.orbital_energy = orbital_energy(state, body)
        out.angular_momentum = angular_momentum(state, body)
        out.zmp_margin = zmp_margin(state, body)
        out.cart_table_zmp = cart_table_zmp(state, body)
        out.capture_margin = capture_margin(state, body)
        out.steps_to_capture = steps_to_capture(state)
        out.foot_cop = foot_cop(state, body)
        out.support_polygon = support_polygon(state, body)
        out.gait_polar = gait_polar(state, body)


@kernel(inline=True)
def alive(state: Record) -> float:
    """Bonus: not having fallen."""
    return 0.0 if state.fallen else 1.0


@kernel(inline=True)
def velocity(state: Record, body: Record) -> float:
    """Bonus: the centre of mass moves as commanded."""
    error = ground_distance(to_heading_frame(state.facing, vector(state.com_velocity)), vector(state.command))
    return near(error, 0.1 * body.speed_scale)


@kernel(inline=True)
def heading(state: Record) -> float:
    """Bonus: the trunk faces where the commanded turns have led."""
    return near(state.heading_error, 0.25)


@kernel(inline=True)
def upright(state: Record) -> float:
    """Bonus: the trunk is upright."""
    return near(math.hypot(state.trunk_angles[0], state.trunk_angles[1]), 0.15)


@kernel(inline=True)
def height(state: Record, body: Record) -> float:
    """Bonus: the trunk is at its nominal height."""
    return near(state.trunk_position[2] - state.support_height - body.trunk_height, 0.04 * body.leg_length)


@kernel(inline=True)
def gait(state: Record, body: Record) -> float:
    """Bonus: each foot is loaded or free as the gait clock says; all are down for a command of zero."""
    feet, agreeing = len(state.foot_contact), 0
    for foot in range(feet):
        agreeing += state.foot_contact[foot] != (_swing_lift(state, body, foot) > 0)
    return agreeing / feet


@kernel(inline=True)
def swing_height(state: Record, body: Record) -> float:
    """Bonus: the feet rise and fall with the gait clock."""
    error = 0.0
    for foot in range(len(state.foot_contact)):
        goal = _SWING_HEIGHT * body.leg_length * _swing_lift(state, body, foot)
        error += abs(state.foot_position[foot, 2] - state.foot_ground[foot] - goal)
    return near(error, 0.04 * body.leg_length)


@kernel(inline=True)
def foot_slip(state: Record, body: Record) -> float:
    """Cost: a loaded foot slides."""
    return near(sum(state.foot_slip), 0.1 * body.speed_scale) - 1  # .sum() would load SciPy at each start.


@kernel(inline=True)
def effort(state: Record, body: Record) -> float:
    """Cost: the mean square of the torques, as shares of their limits."""
    total = 0.0
    for joint in range(len(state.joint_torques)):
        total += min((state.joint_torques[joint] / body.torque_limits[joint]) ** 2, 1.0)
    return -total / len(state.joint_torques)


@kernel(inline=True)
def action_rate(state: Record) -> float:
    """Cost: the action differs from the one before."""
    total = 0.0
    for joint in range(len(state.action)):
        total += (state.action[joint] - state.previous_action[joint]) ** 2
    return near(math.sqrt(total / len(state.action)), 0.2) - 1


@kernel(inline=True)
def foot_impact(state: Record, body: Record) -> float:
    """Cost: the ground pushes a foot with over 1.3 body weights."""
    largest = 0.0
    for force in state.foot_force:
        largest = max(largest, norm(vector(force)) / (body.mass * body.gravity))
    return -clamp(largest - 1.3, 0.0, 1.0)


@kernel(inline=True)
def quick_step(state: Record, body: Record) -> float:
    """Cost: a foot lands after under 85% of a usual stride. It sets a pace without the gait clock."""
    haste = 0.0
    for foot in range(len(state.touchdown)):
        if state.touchdown[foot]:
            haste = max(haste, 1 - state.stride_time[foot] / (0.85 * 2 * body.usual_step_time))
    return -haste


@kernel(inline=True)
def stance_knee(state: Record, body: Record) -> float:
    """Cost: the stance knee is bent further than in the nominal pose."""
    knee = body.knees[state.stance_foot]
    return near(max(abs(state.joint_angles[knee]) - abs(body.nominal_pose[knee]), 0.0), 0.3) - 1


@kernel(inline=True)
def capture_point(state: Record, body: Record) -> float:
    """Bonus: the capture point leads the middle of the feet by `command / omega`."""
    middle = ZERO
    for sole in state.foot_position:
        middle = add(middle, scale(vector(sole), 1 / len(state.foot_position)))
    lead = to_heading_frame(
        state.facing, (state.capture_point[0] - middle[0], state.capture_point[1] - middle[1], 0.0)
    )
    goal = scale(vector(state.command), 1 / pendulum_frequency(state, body))
    return near(ground_distance(lead, goal), 0.15 * body.leg_length)


@kernel(inline=True)
def foot_placement(state: Record, body: Record) -> float:
    """Bonus: the last foot landed near the step target, less the lead that keeps the commanded speed."""
    return near(state.placement_error, 0.15 * body.leg_length)


@kernel(inline=True)
def orbital_energy(state: Record, body: Record) -> float:
    """Bonus: the forward orbital energy is that of passing over the foot at the commanded speed."""
    return near(state.orbital_energy[0] - state.command[0] ** 2 / 2, 0.025 * body.speed_scale**2)


@kernel(inline=True)
def angular_momentum(state: Record, body: Record) -> float:
    """Bonus: there is little angular momentum about the centre of mass."""
    return near(norm(vector(state.angular_momentum)), 0.04 * body.mass * body.leg_length * body.speed_scale)


@kernel(inline=True)
def zmp_margin(state: Record, body: Record) -> float:
    """Bonus: the ZMP is deep inside the support polygon."""
    return clamp(state.zmp_margin / (0.5 * body.support_scale), 0.0, 1.0)


@kernel(inline=True)
def cart_table_zmp(state: Record, body: Record) -> float:
    """Bonus: the cart-table ZMP is in the support polygon, or near it."""
    return near(min(support_margin(state, body, state.cart_table_zmp), 0.0), body.support_scale)


@kernel(inline=True)
def capture_margin(state: Record, body: Record) -> float:
    """Bonus: the capture point is in the support polygon, or near it."""
    return near(min(state.capture_margin, 0.0), 0.25 * body.leg_length)


@kernel(inline=True)
def steps_to_capture(state: Record) -> float:
    """Bonus: few steps would stop the body."""
    return 1 - state.steps_to_capture / MOST_STEPS


@kernel(inline=True)
def foot_cop(state: Record, body: Record) -> float:
    """Bonus: the stance foot's centre of pressure is near the middle of its sole."""
    foot = state.stance_foot
    offset = ground_distance(state.foot_cop[foot], state.foot_position[foot])
    return near(offset, body.support_scale) if state.foot_contact[foot] else 0.0


@kernel(inline=True)
def support_polygon(state: Record, body: Record) -> float:
    """Bonus: the support polygon's area, up to that of one sole; in the plane, its length."""
    polygon, area = state.support_polygon, 0.0
    if body.is_planar:
        return min(ground_distance(polygon[0], polygon[-1]) / (2 * body.support_scale), 1.0)
    for k in range(2, state.support_size):
        ax, ay = polygon[k - 1, 0] - polygon[0, 0], polygon[k - 1, 1] - polygon[0, 1]
        bx, by = polygon[k, 0] - polygon[0, 0], polygon[k, 1] - polygon[0, 1]
        area += (ax * by - ay * bx) / 2
    return clamp(area / (math.pi * body.support_scale**2), 0.0, 1.0)


@kernel(inline=True)
def gait_polar(state: Record, body: Record) -> float:
    """Bonus: the thighs' polar radius is that of usual steps at the commanded speed."""
    return near(state.gait_polar[0] - abs(state.command[0]) * body.usual_step_time / body.leg_length, 0.3)


@kernel(inline=True)
def near(error: float, tolerance: float) -> float:
    """1 for no error and 1/2 at the tolerance. Its long tail still guides a policy that is far off."""
    return 1 / (1 + (error / tolerance) ** 2)


@kernel(inline=True)
def _swing_lift(state: Record, body: Record, foot: int) -> float:
    """How high the gait clock wants this foot, from 0 in stance to 1 at mid-swing."""
    phase = (state.clock + body.foot_phase[foot]) % 1.0
    is_swinging = phase < SWING_SHARE and vector(state.command) != ZERO
    return math.sin(math.pi * phase / SWING_SHARE) if is_swinging else 0.0
