"""What inverted pendulums say about a moving mass. `height` is that of the mass over its support."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.vectors import Vector

MOST_STEPS = 5
"""What `steps_to_capture` returns for a state that needs this many steps or more, or cannot be saved."""


@kernel(inline=True)
def natural_frequency(height: float, gravity: float) -> float:
    """The linear pendulum's omega, in 1/s."""
    return math.sqrt(gravity / height)


@kernel(inline=True)
def capture_point(com: Vector, velocity: Vector, omega: float) -> Vector:
    """Where (x, y) the linear pendulum must stand to come to rest."""
    return (com[0] + velocity[0] / omega, com[1] + velocity[1] / omega)


@kernel(inline=True)
def stopping_distance(speed: float, height: float, gravity: float) -> float:
    """How far ahead of its mass a rigid pendulum must step to come to rest upright, in metres."""
    return speed * math.sqrt(height / gravity + speed**2 / (4 * gravity**2))


@kernel(inline=True)
def step_target(com: Vector, velocity: Vector, height: float, gravity: float) -> Vector:
    """Where (x, y) a rigid pendulum must step to stop: the stopping distance along the velocity."""
    speed = max(math.sqrt(velocity[0] ** 2 + velocity[1] ** 2), 1e-12)
    time = stopping_distance(speed, height, gravity) / speed
    return (com[0] + time * velocity[0], com[1] + time * velocity[1])


@kernel(inline=True)
def orbital_energy(offset: float, speed: float, omega: float) -> float:
    """The linear pendulum's conserved energy on one axis, in J/kg: positive if it passes over the foot."""
    return (speed**2 - (omega * offset) ** 2) / 2


@kernel(inline=True)
def coast(offset: float, speed: float, omega: float, time: float) -> tuple[float, float]:
    """The linear pendulum's offset from its foot, and its speed, after `time` on one axis."""
    cosh, sinh = math.cosh(omega * time), math.sinh(omega * time)
    return (offset * cosh + speed / omega * sinh, offset * omega * sinh + speed * cosh)


@kernel(inline=True)
def capture_limit(steps: float, omega: float, reach: float, step_time: float, radius: float) -> float:
    """How far the capture point may be from the foot's centre, if this many steps are to stop the pendulum.

    Steps are at most `reach` long and take at least `step_time`; the foot is a disc of this `radius`.
    `steps` may be infinite.
    """
    decay = math.exp(-omega * step_time)
    return radius + reach * decay * (1 - decay**steps) / (1 - decay)


@kernel(inline=True)
def steps_to_capture(distance: float, omega: float, reach: float, step_time: float, radius: float) -> int:
    """The fewest steps that stop a pendulum whose capture point is `distance` from its foot's centre."""
    for steps in range(MOST_STEPS):
        if distance <= capture_limit(float(steps), omega, reach, step_time, radius):
            return steps
    return MOST_STEPS


@kernel(inline=True)
def gait_polar(spread: float, spread_rate: float, time_scale: float) -> tuple[float, float]:
    """The angle between the thighs and its rate as (r, phi). Walking makes phi grow.

    `time_scale`, in seconds, turns the rate into an angle.
    """
    rate = spread_rate * time_scale
    return (math.sqrt(spread**2 + rate**2), math.atan2(-rate, spread))
