"""The balance quantities that follow from a sensed state."""

import math

from ipgym.balance import pendulum
from ipgym.balance.polygon import convex_hull, margin, planar_margin, simplify
from ipgym.balance.pressure import cart_table_zmp
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import add, assign, ground_distance, subtract, vector

_LOWEST_PENDULUM = 0.2  # of the nominal height, so that omega stays finite in a fall


@kernel(inline=True)
def pendulum_height(state: Record, body: Record) -> float:
    return max(state.com[2] - state.support_height, _LOWEST_PENDULUM * body.com_height)


@kernel(inline=True)
def pendulum_frequency(state: Record, body: Record) -> float:
    return pendulum.natural_frequency(pendulum_height(state, body), body.gravity)


@kernel(inline=True)
def derive_balance(state: Record, body: Record) -> None:
    com, velocity = vector(state.com), subtract(vector(state.com_velocity), vector(state.support_velocity))
    height, omega = pendulum_height(state, body), pendulum_frequency(state, body)
    assign(state.cart_table_zmp, cart_table_zmp(com, vector(state.com_acceleration), height, body.gravity))
    assign(state.capture_point, pendulum.capture_point(com, velocity, omega))
    assign(state.step_target, pendulum.step_target(com, velocity, height, body.gravity))
    _derive_support(state, body)

    offset = to_heading_frame(state.facing, subtract(com, vector(state.foot_position[state.stance_foot])))
    offset, speed = (
        add(offset, vector(body.foot_home[state.stance_foot])),
        to_heading_frame(state.facing, velocity),
    )
    for axis in range(2):
        state.orbital_energy[axis] = pendulum.orbital_energy(offset[axis], speed[axis], omega)
    state.steps_to_capture = _steps_to_capture(state, body, omega)

    # A stride of two usual steps then draws nearly a circle.
    time_scale = body.usual_step_time / math.pi
    spread, rate = state.thigh_angles[0] - state.thigh_angles[1], state.thigh_rates[0] - state.thigh_rates[1]
    assign(state.gait_polar, pendulum.gait_polar(spread, rate, time_scale))


@kernel(inline=True)
def support_margin(state: Record, body: Record, point: Record) -> float:
    """How far inside the support polygon a point is. In flight the polygon is the point under the mass."""
    if body.is_planar:
        return planar_margin(point[0], state.support_polygon, max(state.support_size, 1))
    return margin((point[0], point[1]), state.support_polygon, max(state.support_size, 1))


@kernel(inline=True)
def _derive_support(state: Record, body: Record) -> None:
    state.support_size = convex_hull(state.contact_points, state.contact_count, state.contact_hull)
    if state.support_size > 0:
        state.support_size = simplify(state.contact_hull, state.support_size, state.support_polygon)
    else:
        for vertex in state.support_polygon:
            assign(vertex, vector(state.com))
    state.zmp_margin = support_margin(state, body, state.zmp)
    state.capture_margin = support_margin(state, body, state.capture_point)
    for foot in range(len(state.foot_contact)):
        if state.foot_force[foot, 2] > state.foot_force[state.stance_foot, 2]:
            state.stance_foot = foot
        state.foot_slip[foot] = (
            math.hypot(state.foot_slide[foot, 0], state.foot_slide[foot, 1]) * state.foot_contact[foot]
        )


@kernel(inline=True)
def _steps_to_capture(state: Record, body: Record, omega: float) -> int:
    """None if the capture point is in the real polygon; else counted from the nearest foot that stands."""
    if state.capture_margin > 0:
        return 0
    distance = ground_distance(state.capture_point, state.foot_position[state.stance_foot])
    for foot in range(len(state.foot_contact)):
        if state.foot_contact[foot]:
            distance = min(distance, ground_distance(state.capture_point, state.foot_position[foot]))
    return max(
        1,
        pendulum.steps_to_capture(
            distance, omega, body.step_reach, body.shortest_step_time, body.foot_radius
        ),
    )
