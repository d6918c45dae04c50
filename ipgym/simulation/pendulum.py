"""The balance quantities that follow from a sensed state."""

import math

from ipgym.balance import pendulum
from ipgym.balance.polygon import convex_hull, margin, planar_margin, simplify
from ipgym.balance.pressure import cart_table_zmp
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import along
from ipgym.core.vectors import add, ground_distance, put, subtract, vector

_LOWEST_PENDULUM = 0.2  # of the nominal height, so that omega stays finite in a fall


@kernel
def pendulum_height(s: Record, body: Record) -> float:
    return max(s.com[2] - s.support_height, _LOWEST_PENDULUM * body.com_height)


@kernel
def pendulum_frequency(s: Record, body: Record) -> float:
    return pendulum.natural_frequency(pendulum_height(s, body), body.gravity)


@kernel
def derive_balance(s: Record, body: Record) -> None:
    com, velocity = vector(s.com), subtract(vector(s.com_velocity), vector(s.support_velocity))
    height, omega = pendulum_height(s, body), pendulum_frequency(s, body)
    put(s.cart_table_zmp, cart_table_zmp(com, vector(s.com_acceleration), height, body.gravity))
    put(s.capture_point, pendulum.capture_point(com, velocity, omega))
    put(s.step_target, pendulum.step_target(com, velocity, height, body.gravity))
    _derive_support(s, body)

    offset = along(s.facing, subtract(com, vector(s.foot_position[s.stance_foot])))
    offset, speed = add(offset, vector(body.foot_home[s.stance_foot])), along(s.facing, velocity)
    for axis in range(2):
        s.orbital_energy[axis] = pendulum.orbital_energy(offset[axis], speed[axis], omega)
    s.steps_to_capture = _steps_to_capture(s, body, omega)

    # A stride of two usual steps then draws nearly a circle.
    time_scale = body.usual_step_time / math.pi
    spread, rate = s.thigh_angles[0] - s.thigh_angles[1], s.thigh_rates[0] - s.thigh_rates[1]
    put(s.gait_polar, pendulum.gait_polar(spread, rate, time_scale))


@kernel
def support_margin(s: Record, body: Record, point: Record) -> float:
    """How far inside the support polygon a point is. In flight the polygon is the point under the mass."""
    if body.is_planar:
        return planar_margin(point[0], s.support_polygon, max(s.support_size, 1))
    return margin((point[0], point[1]), s.support_polygon, max(s.support_size, 1))


@kernel
def _derive_support(s: Record, body: Record) -> None:
    s.support_size = convex_hull(s.contact_points, s.contact_count, s.contact_hull)
    if s.support_size > 0:
        s.support_size = simplify(s.contact_hull, s.support_size, s.support_polygon)
    else:
        for vertex in s.support_polygon:
            put(vertex, vector(s.com))
    s.zmp_margin = support_margin(s, body, s.zmp)
    s.capture_margin = support_margin(s, body, s.capture_point)
    for foot in range(len(s.foot_contact)):
        if s.foot_force[foot, 2] > s.foot_force[s.stance_foot, 2]:
            s.stance_foot = foot
        s.foot_slip[foot] = math.hypot(s.foot_slide[foot, 0], s.foot_slide[foot, 1]) * s.foot_contact[foot]


@kernel
def _steps_to_capture(s: Record, body: Record, omega: float) -> int:
    """None if the capture point is in the real polygon; else counted from the nearest foot that stands."""
    if s.capture_margin > 0:
        return 0
    distance = ground_distance(s.capture_point, s.foot_position[s.stance_foot])
    for foot in range(len(s.foot_contact)):
        if s.foot_contact[foot]:
            distance = min(distance, ground_distance(s.capture_point, s.foot_position[foot]))
    return max(
        1,
        pendulum.steps_to_capture(
            distance, omega, body.step_reach, body.shortest_step_time, body.foot_radius
        ),
    )
