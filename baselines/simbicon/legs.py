"""What SIMBICON's walk and run share."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import from_euler, quaternion, to_euler
from ipgym.core.vectors import Vector, dot, lerp, subtract, vector
from ipgym.kinematics.inverse import solve_orientation

from ..common.model import ankle_position, ik_pose, knee_angle, set_swing_target


@kernel
def lead(model: Record, memory: Record) -> Vector:
    """The paper's d: from the stance ankle to the centre of mass."""
    return subtract(vector(model.com), ankle_position(model, 1 - memory.swing))


@kernel
def swing_to(model: Record, leg: int, thigh: Vector, knee: float, toes_up: float, share: float) -> None:
    """Steer a free leg this share of the way to a pose.

    `thigh` holds its forward and leftward angles from the vertical, and its turn from the heading.
    """
    chain, pose, goal = model.chain[leg], model.pose[leg], ik_pose(model, leg)
    forward, leftward, turn = thigh
    solve_orientation(chain, goal, 0, chain.knee, from_euler(leftward, -forward, turn))
    goal.angles[chain.knee] = knee_angle(chain, knee)
    for k in range(len(goal.angles)):
        angle = goal.angles[k] if k <= chain.knee else _ankle_angle(chain, k, toes_up, -leftward)
        set_swing_target(model, leg, k, lerp(pose.angles[k], angle, share), 0.0, 0.0)


@kernel
def plant_foot(model: Record, leg: int, toes_up: float, roll: float) -> None:
    """Steer a stance ankle. `toes_up` is relative to the shank, and `roll` to the level."""
    chain = model.chain[leg]
    shank_roll = to_euler(quaternion(model.pose[leg].rotation[chain.knee]))[0]
    for k in range(chain.knee + 1, len(chain.joint)):
        set_swing_target(model, leg, k, _ankle_angle(chain, k, toes_up, roll - shank_roll), 0.0, 0.0)


@kernel
def _ankle_angle(chain: Record, k: int, toes_up: float, roll: float) -> float:
    return dot((roll, -toes_up, 0.0), vector(chain.axis[k]))
