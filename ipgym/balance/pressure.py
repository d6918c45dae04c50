"""Where the ground pushes: the centre of pressure and the zero-moment point (ZMP)."""

from ipgym.core.kernel import kernel
from ipgym.core.vectors import Vector


@kernel(inline=True)
def zero_moment_point(force: Vector, moment: Vector, height: float) -> Vector:
    """The point at this height about which a contact wrench has no horizontal moment.

    `moment` is about the origin, and `force` must point upward. For one foot this is its centre of pressure.
    """
    x = (height * force[0] - moment[1]) / force[2]
    y = (height * force[1] + moment[0]) / force[2]
    return (x, y, height)


@kernel(inline=True)
def cart_table_zmp(com: Vector, acceleration: Vector, height: float, gravity: float) -> Vector:
    """The ZMP (x, y) that a mass held at a constant `height` needs for this acceleration."""
    return (com[0] - height / gravity * acceleration[0], com[1] - height / gravity * acceleration[1])
