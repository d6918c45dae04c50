"""What SIMBICON's walk and run share."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import from_angles, quaternion, to_angles
from ipgym.core.vectors import Vector, dot, mix, subtract, vector
from ipgym.kinematics.inverse import orient

from .figure import ankle_of, knee_angle, start_goal, steer


@kernel
def lead(figure: Record, m: Record) -> Vector:
    """The paper's d: from the stance ankle to the centre of mass."""
    return subtract(vector(figure.com), ankle_of(figure, 1 - m.swing))


@kernel
def swing_to(figure: Record, leg: int, thigh: Vector, knee: float, toes_up: float, share: float) -> None:
    """Steer a free leg this share of the way to a pose.

    `thigh` holds its forward and leftward angles from the vertical, and its turn from the heading.
    """
    chain, pose, goal = figure.chain[leg], figure.pose[leg], start_goal(figure, leg)
    forward, leftward, turn = thigh
    orient(chain, goal, 0, chain.knee, from_angles(leftward, -forward, turn))
    goal.angles[chain.knee] = knee_angle(chain, knee)
    for k in range(len(goal.angles)):
        angle = goal.angles[k] if k <= chain.knee else _ankle_angle(chain, k, toes_up, -leftward)
        steer(figure, leg, k, mix(pose.angles[k], angle, share), 0.0, 0.0)


@kernel
def plant_foot(figure: Record, leg: int, toes_up: float, roll: float) -> None:
    """Steer a stance ankle. `toes_up` is relative to the shank, and `roll` to the level."""
    chain = figure.chain[leg]
    shank_roll = to_angles(quaternion(figure.pose[leg].rotation[chain.knee]))[0]
    for k in range(chain.knee + 1, len(chain.joint)):
        steer(figure, leg, k, _ankle_angle(chain, k, toes_up, roll - shank_roll), 0.0, 0.0)


@kernel
def _ankle_angle(chain: Record, k: int, toes_up: float, roll: float) -> float:
    return dot((roll, -toes_up, 0.0), vector(chain.axis[k]))
