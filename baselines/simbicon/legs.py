"""The parts of SIMBICON that its 3D walk, its run and its clip tracker share.

Vectors are in the heading frame (forward, left, up), and angles in radians.
"""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, from_euler, quaternion, to_euler
from ipgym.core.vectors import Vector, dot, lerp, scale, subtract, vector
from ipgym.kinematics.inverse import solve_orientation

from ..common.commands import lateral_speed_target
from ..common.joints import hip_torque, knee_angle, servo_trunk, set_pd_target
from ..common.model import ankle_position, contact_confidence, reset_ik_solution


@kernel
def feedback_offset(model: Record, memory: Record) -> Vector:
    """The d of the balance feedback `cd d + cv v`: from the stance ankle to the CoM, in m."""
    return subtract(vector(model.com), ankle_position(model, 1 - memory.swing))


@kernel
def feedback_velocity(obs: Record, memory: Record, params: Record, velocity: Vector) -> tuple[float, float]:
    """The v of the balance feedback: the CoM's `velocity` minus the command and its integral term, in m/s."""
    forward = velocity[0] - memory.velocity_setpoint[0] - memory.error_integral[0]
    return forward, velocity[1] - lateral_speed_target(obs, memory, params)


@kernel
def hold_trunk(model: Record, obs: Record, memory: Record, params: Record, attitude: Quaternion) -> None:
    """Hold the trunk (the paper's torso) at a world-frame `attitude` with the stance hip.

    This is the paper's stance hip torque: minus the trunk's virtual PD torque, minus the swing hip's torque.
    So the swing leg's targets must be set first.
    """
    stance = 1 - memory.swing
    cancelled = params.swing_reaction * contact_confidence(obs, stance)
    servo_trunk(model, obs, params, stance, attitude, scale(hip_torque(model, obs, memory.swing), cancelled))


@kernel
def set_swing_pose(model: Record, leg: int, thigh: Vector, knee: float, toes_up: float, blend: float) -> None:
    """Set the PD targets of a leg in the air, from its present pose (`blend` 0) to a target pose (1).

    `thigh` is in the world frame: its forward and leftward angles from the vertical, and its yaw from the
    heading. `knee` is a bend, and `toes_up` is relative to the shank. The ankle's roll keeps the sole level.
    """
    chain, pose, goal = model.chain[leg], model.pose[leg], reset_ik_solution(model, leg)
    forward, leftward, yaw = thigh
    solve_orientation(chain, goal, 0, chain.knee, from_euler(leftward, -forward, yaw))
    goal.angles[chain.knee] = knee_angle(chain, knee)
    for k in range(len(goal.angles)):
        angle = goal.angles[k] if k <= chain.knee else _ankle_angle(chain, k, toes_up, -leftward)
        set_pd_target(model, leg, k, lerp(pose.angles[k], angle, blend), 0.0, 0.0)


@kernel
def set_stance_ankle(model: Record, leg: int, toes_up: float, roll: float) -> None:
    """Set a stance ankle's PD targets. `toes_up` is relative to the shank, and `roll` to the horizontal."""
    chain = model.chain[leg]
    shank_roll = to_euler(quaternion(model.pose[leg].rotation[chain.knee]))[0]
    for k in range(chain.knee + 1, len(chain.joint)):
        set_pd_target(model, leg, k, _ankle_angle(chain, k, toes_up, roll - shank_roll), 0.0, 0.0)


@kernel
def _ankle_angle(chain: Record, k: int, toes_up: float, roll: float) -> float:
    """The angle of ankle joint k for this pitch and roll, whichever way its axis points."""
    return dot((roll, -toes_up, 0.0), vector(chain.axis[k]))
