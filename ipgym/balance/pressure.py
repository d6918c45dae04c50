"""Where the ground pushes: the centre of pressure (CoP) and the zero-moment point (ZMP)."""

from ipgym.core.kernel import kernel
from ipgym.core.vectors import Vector


@kernel(inline=True)
def zero_moment_point(force: Vector, moment: Vector, height: float) -> Vector:
    """The ZMP: the point on a level plane about which a contact wrench has no horizontal moment.

    For the wrench on one foot, this is that foot's centre of pressure.

    Args:
        force: The ground's force in the world frame, in N. Its z must be positive.
        moment: The ground's moment about the world's origin, in N m.
        height: The z of the plane, in m.

    Returns:
        The point (x, y, z) in the world frame, in m.
    """
    x = (height * force[0] - moment[1]) / force[2]
    y = (height * force[1] + moment[0]) / force[2]
    return (x, y, height)


@kernel(inline=True)
def cart_table_zmp(com: Vector, acceleration: Vector, height: float, gravity: float) -> Vector:
    """The ZMP that an acceleration implies in the cart-table model: a mass at a constant height.

    Args:
        com: Position of the centre of mass in the world frame, in m. Only x and y are read.
        acceleration: Its acceleration, in m/s².
        height: Its height above the support, in m.
        gravity: In m/s².

    Returns:
        The point (x, y) on the ground, in the world frame, in m.
    """
    return (com[0] - height / gravity * acceleration[0], com[1] - height / gravity * acceleration[1])
