"""Closed forms of the inverted pendulum: the capture point (DCM), orbital energy and capturability.

The linear inverted pendulum (LIPM) keeps its centre of mass (CoM) at a constant height. The rigid one keeps
its leg at a constant length.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.vectors import Vector

MAX_CAPTURE_STEPS = 5
"""What `steps_to_capture` returns for a state that needs this many steps or more, or cannot be saved."""


@kernel(inline=True)
def natural_frequency(height: float, gravity: float) -> float:
    """The linear inverted pendulum's natural frequency, omega = sqrt(g / h).

    Args:
        height: Of the CoM above the support, in m.
        gravity: In m/s².

    Returns:
        Omega, in 1/s.
    """
    return math.sqrt(gravity / height)


@kernel(inline=True)
def capture_point(com: Vector, velocity: Vector, omega: float) -> Vector:
    """Where a linear inverted pendulum must step to stop; also called the DCM.

    DCM stands for the divergent component of motion.

    Args:
        com: Position of the CoM in the world frame, in m. Only x and y are read.
        velocity: Its velocity, in m/s.
        omega: The pendulum's `natural_frequency`, in 1/s.

    Returns:
        The point (x, y) on the ground, in the world frame, in m.

    Example:
        >>> from ipgym.balance.pendulum import capture_point
        >>> capture_point((1.0, 0.0), (0.75, 0.0), 3.0)
        (1.25, 0.0)
    """
    return (com[0] + velocity[0] / omega, com[1] + velocity[1] / omega)


@kernel(inline=True)
def stopping_distance(speed: float, height: float, gravity: float) -> float:
    """How far ahead of its CoM a rigid pendulum must step to come to rest upright.

    Args:
        speed: Horizontal speed of the CoM, in m/s.
        height: Of the CoM above the support, in m.
        gravity: In m/s².

    Returns:
        The horizontal distance, in m. It has the sign of `speed`.
    """
    return speed * math.sqrt(height / gravity + speed**2 / (4 * gravity**2))


@kernel(inline=True)
def step_target(com: Vector, velocity: Vector, height: float, gravity: float) -> Vector:
    """Where a rigid pendulum must step to stop: its `stopping_distance` along its velocity.

    Args:
        com: Position of the CoM in the world frame, in m. Only x and y are read.
        velocity: Its velocity, in m/s.
        height: Its height above the support, in m.
        gravity: In m/s².

    Returns:
        The point (x, y) on the ground, in the world frame, in m.
    """
    speed = max(math.sqrt(velocity[0] ** 2 + velocity[1] ** 2), 1e-12)
    time = stopping_distance(speed, height, gravity) / speed
    return (com[0] + time * velocity[0], com[1] + time * velocity[1])


@kernel(inline=True)
def orbital_energy(offset: float, speed: float, omega: float) -> float:
    """The energy that a linear inverted pendulum conserves along one horizontal axis.

    Args:
        offset: Position of the CoM minus that of the foot, in m.
        speed: Velocity of the CoM along the axis, in m/s.
        omega: The pendulum's `natural_frequency`, in 1/s.

    Returns:
        The energy per unit mass, in J/kg. It is positive if the CoM is fast enough to pass over the foot.
    """
    return (speed**2 - (omega * offset) ** 2) / 2


@kernel(inline=True)
def propagate_lipm(offset: float, speed: float, omega: float, time: float) -> tuple[float, float]:
    """Advance a linear inverted pendulum on a fixed foot along one horizontal axis, in closed form.

    Args:
        offset: Position of the CoM minus that of the foot, in m.
        speed: Velocity of the CoM along the axis, in m/s.
        omega: The pendulum's `natural_frequency`, in 1/s.
        time: How far to advance, in s.

    Returns:
        The offset in m and the velocity in m/s after that time.
    """
    cosh, sinh = math.cosh(omega * time), math.sinh(omega * time)
    return (offset * cosh + speed / omega * sinh, offset * omega * sinh + speed * cosh)


@kernel(inline=True)
def capture_limit(steps: float, omega: float, reach: float, step_time: float, radius: float) -> float:
    """The N-step capturability limit: how far the capture point may be from the foot's centre.

    Args:
        steps: How many steps may be taken to stop. It may be infinite.
        omega: The pendulum's `natural_frequency`, in 1/s.
        reach: The longest step, in m.
        step_time: The shortest time that a step takes, in s.
        radius: Of the foot, which is a disc, in m.

    Returns:
        The largest distance from which the pendulum can still stop, in m.
    """
    decay = math.exp(-omega * step_time)
    return radius + reach * decay * (1 - decay**steps) / (1 - decay)


@kernel(inline=True)
def steps_to_capture(distance: float, omega: float, reach: float, step_time: float, radius: float) -> int:
    """The fewest steps in which a linear inverted pendulum can stop.

    Args:
        distance: From the centre of the stance foot to the capture point, in m.
        omega: The pendulum's `natural_frequency`, in 1/s.
        reach: The longest step, in m.
        step_time: The shortest time that a step takes, in s.
        radius: Of the foot, which is a disc, in m.

    Returns:
        The number of steps, or `MAX_CAPTURE_STEPS` if it needs that many or more, or cannot stop.
    """
    for steps in range(MAX_CAPTURE_STEPS):
        if distance <= capture_limit(float(steps), omega, reach, step_time, radius):
            return steps
    return MAX_CAPTURE_STEPS


@kernel(inline=True)
def gait_polar(spread: float, spread_rate: float, time_scale: float) -> tuple[float, float]:
    """The angle between the thighs and its rate, as polar coordinates of their phase plane.

    Args:
        spread: The left thigh's forward angle minus the right's, in rad.
        spread_rate: Its rate, in rad/s.
        time_scale: The factor that turns the rate into an angle, in s.

    Returns:
        The amplitude r in rad, and the phase phi in rad from -pi to pi, which grows during walking.
    """
    rate = spread_rate * time_scale
    return (math.sqrt(spread**2 + rate**2), math.atan2(-rate, spread))
