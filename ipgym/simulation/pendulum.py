"""The inverted pendulum's balance quantities, computed from a sensed state.

`robot` is a record of the robot's constants, from `robot_constants` or from a `BalanceMeter`.
"""

import math

from ipgym.balance import pendulum
from ipgym.balance.polygon import convex_hull, margin, planar_margin, simplify
from ipgym.balance.pressure import cart_table_zmp
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import add, assign, subtract, vector, xy_distance

_MIN_HEIGHT = 0.2  # of the nominal height, so that omega stays finite in a fall


@kernel(inline=True)
def pendulum_height(state: Record, robot: Record) -> float:
    """The CoM's height above the support, in m, with a lower bound."""
    return max(state.com[2] - state.support_height, _MIN_HEIGHT * robot.com_height)


@kernel(inline=True)
def pendulum_frequency(state: Record, robot: Record) -> float:
    """The pendulum's natural frequency, `omega = sqrt(g / height)`, in 1/s."""
    return pendulum.natural_frequency(pendulum_height(state, robot), robot.gravity)


@kernel(inline=True)
def derive_balance(state: Record, robot: Record) -> None:
    """Fill in the capture point (DCM), the cart-table ZMP, the support polygon and all that follows."""
    com, velocity = vector(state.com), subtract(vector(state.com_velocity), vector(state.support_velocity))
    height, omega = pendulum_height(state, robot), pendulum_frequency(state, robot)
    assign(state.cart_table_zmp, cart_table_zmp(com, vector(state.com_acceleration), height, robot.gravity))
    assign(state.capture_point, pendulum.capture_point(com, velocity, omega))
    assign(state.step_target, pendulum.step_target(com, velocity, height, robot.gravity))
    _derive_support(state, robot)

    offset = to_heading_frame(state.facing, subtract(com, vector(state.foot_position[state.stance_foot])))
    offset = add(offset, vector(robot.foot_home[state.stance_foot]))
    speed = to_heading_frame(state.facing, velocity)
    for axis in range(2):
        state.orbital_energy[axis] = pendulum.orbital_energy(offset[axis], speed[axis], omega)
    state.steps_to_capture = _steps_to_capture(state, robot, omega)

    # With this scale, a stride of two nominal steps draws nearly a circle in the thighs' phase portrait.
    time_scale = robot.usual_step_time / math.pi
    spread, rate = state.thigh_angles[0] - state.thigh_angles[1], state.thigh_rates[0] - state.thigh_rates[1]
    assign(state.gait_polar, pendulum.gait_polar(spread, rate, time_scale))


@kernel(inline=True)
def support_margin(state: Record, robot: Record, point: Record) -> float:
    """How far inside the support polygon a point is, in m. In flight it is the point under the CoM."""
    if robot.is_planar:
        return planar_margin(point[0], state.support_polygon, max(state.support_size, 1))
    return margin((point[0], point[1]), state.support_polygon, max(state.support_size, 1))


@kernel(inline=True)
def _derive_support(state: Record, robot: Record) -> None:
    """Fill in the support polygon, the margins, the stance foot and the feet's slip."""
    state.support_size = convex_hull(state.contact_points, state.contact_count, state.contact_hull)
    if state.support_size > 0:
        state.support_size = simplify(state.contact_hull, state.support_size, state.support_polygon)
    else:
        for vertex in state.support_polygon:
            assign(vertex, vector(state.com))
    state.zmp_margin = support_margin(state, robot, state.zmp)
    state.capture_margin = support_margin(state, robot, state.capture_point)
    for foot in range(len(state.foot_contact)):
        if state.foot_force[foot, 2] > state.foot_force[state.stance_foot, 2]:
            state.stance_foot = foot
        slide_speed = math.hypot(state.foot_slide[foot, 0], state.foot_slide[foot, 1])
        state.foot_slip[foot] = slide_speed * state.foot_contact[foot]


@kernel(inline=True)
def _steps_to_capture(state: Record, robot: Record, omega: float) -> int:
    """0 if the capture point is in the support polygon; else counted from the nearest loaded foot."""
    if state.capture_margin > 0:
        return 0
    distance = xy_distance(state.capture_point, state.foot_position[state.stance_foot])
    for foot in range(len(state.foot_contact)):
        if state.foot_contact[foot]:
            distance = min(distance, xy_distance(state.capture_point, state.foot_position[foot]))
    reach, step_time = robot.step_reach, robot.shortest_step_time
    return max(1, pendulum.steps_to_capture(distance, omega, reach, step_time, robot.foot_radius))
