"""Mixins that let a biped's controller drive the humanoid: they move the arms and the waist.

Each arm swings with the opposite leg. The push reflexes add reactions of the stance hip, the waist and the
arms to a large velocity error. In an undisturbed walk they do nothing.
"""

import math

from ipgym.bodies.robot import Robot
from ipgym.core.errors import check_names
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import deadband, dot, lerp, vector
from ipgym.policies.parameters import Parameter
from ipgym.policies.scripted import BaselineController, EnvOrLayout

from .commands import velocity_error
from .declarations import Overrides
from .model import side_sign

ARM_STYLES = {
    # The shoulder's pitch and outward roll, the elbow's bend, then the shoulder's and the elbow's swing.
    "swing": (-0.1, 0.1, 0.3, 0.7, 0.4),
    "still": (-0.1, 0.1, 0.3, 0.0, 0.0),
    "march": (0.0, 0.1, 0.1, 1.5, 0.0),
    "bent": (-0.3, 0.15, 1.6, 0.8, 0.2),
    "wide": (0.0, 1.3, 0.2, 0.0, 0.0),
    "forward": (1.4, 0.0, 0.15, 0.1, 0.0),
}
"""In rad. A swing is a gain: rad for each rad of the angle between the thighs."""

REFLEXES = {
    "startle": Parameter(0.25, 0.7, "m/s", "speed error beyond which the reflexes act"),
    "twist_aside": Parameter(-1.5, 1.5, "rad s/m", "waist yaw for a sideways speed error"),
    "twist_across": Parameter(-1.5, 1.5, "rad s/m", "added if that error is toward the stance leg"),
    "twist_ahead": Parameter(-1.0, 1.0, "rad s/m", "waist yaw toward the swing leg, for a forward error"),
    "bow_ahead": Parameter(-0.8, 0.8, "rad s/m", "waist pitch for a forward error"),
    "bow_back": Parameter(-0.8, 0.8, "rad s/m", "waist pitch for a backward error"),
    "bow_aside": Parameter(-0.5, 0.8, "rad s/m", "waist pitch for a sideways error"),
    "arms_ahead": Parameter(-3.0, 3.0, "rad s/m", "pitch of both arms, for a forward or backward error"),
    "arms_twist": Parameter(-3.0, 3.0, "rad s/m", "opposite pitch of the arms, for a sideways error"),
    "near_arm": Parameter(-1.0, 4.0, "rad s/m", "outward roll of the arm on the side of that error"),
    "far_arm": Parameter(-1.0, 4.0, "rad s/m", "outward roll of the other arm"),
    "brace": Parameter(0.0, 0.3, "s", "extra damping of the trunk's tilt, by the stance hip"),
}

_BLEND_TIME = 1.0  # the time constant of a change of style, in units of `robot.time_scale`
ARM_STYLE_DTYPE = (float, 5)
"""The type of `memory.arm_style`: the present style minus the default, since a memory starts at zero."""


def arms_record(robot: Robot, dt: float) -> Record:
    """The joint indices and constants that the arm kernels need, with the style to blend toward."""
    index = robot.joint_names.index
    shoulder = index(robot.arms[0].joints[0])
    return record(
        joint=[[index(name) for name in arm.joints] for arm in robot.arms],
        waist=[index(name) for name in robot.waist],
        hip=[[index(name) for name in leg.hip] for leg in robot.legs],
        hip_axis=[[robot.model.joint(name).axis for name in leg.hip] for leg in robot.legs],
        lag=robot.kv[shoulder] / robot.kp[shoulder] + dt,  # how long an arm trails its target, in s
        blend=min(dt / (_BLEND_TIME * robot.time_scale), 1.0),
        default_style=ARM_STYLES["swing"],
        target_style=ARM_STYLES["swing"],
    )


class SwingingArms(BaselineController):
    """Adds arm swing. List it before the walking controller among a class's bases."""

    def __init__(self, env: EnvOrLayout, parameters: Overrides = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        self._arms = arms_record(self.robot, self.dt)

    def set_arms(self, style: str = "swing") -> None:
        """Change how the arms are held and swung. It takes about a second, even in mid-stride.

        Args:
            style: One of "swing", "still", "march", "bent", "wide" and "forward".
        """
        check_names("arm style", [style], ARM_STYLES)
        self._arms["target_style"] = ARM_STYLES[style]

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        super().control(obs, memories, all_params, targets)  # type: ignore[safe-super]
        _control(self._arms, obs, memories, targets)


class Reflexes(SwingingArms):
    """Adds arm swing, and the upper body's reactions to a push."""

    extra_table = REFLEXES

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        super().control(obs, memories, all_params, targets)
        _apply_reflexes(self._arms, obs, memories, all_params, targets)


@kernel
def _control(arms: Record, obs: Array, memories: Array, targets: Array) -> None:
    for i in range(len(obs)):
        swing_arms(arms, obs[i], memories[i], targets[i])


@kernel
def swing_arms(arms: Record, obs: Record, memory: Record, targets: Array) -> None:
    """Set the arms' PD targets from the style and the angle between the thighs."""
    for k in range(len(memory.arm_style)):
        target = arms.target_style[k] - arms.default_style[k]
        memory.arm_style[k] = lerp(memory.arm_style[k], target, arms.blend)
    pitch, roll, bend, swing, elbow_swing = memory.arm_style + arms.default_style
    left, right = arms.hip[0, -1], arms.hip[1, -1]
    thigh_split = obs.joint_angles[right] - obs.joint_angles[left]
    thigh_split += arms.lag * (obs.joint_rates[right] - obs.joint_rates[left])
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, elbow = arms.joint[arm]
        forward = side_sign(arm) * thigh_split / 2
        targets[shoulder_pitch] = pitch + swing * forward
        targets[shoulder_roll] = side_sign(arm) * roll
        targets[elbow] = bend + elbow_swing * max(forward, 0.0)


@kernel
def _apply_reflexes(arms: Record, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    """Add the reflexes to each env's PD targets, for the part of its velocity error beyond a deadband."""
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        error_x, error_y = velocity_error(obs[i], memory)
        error_x, error_y = deadband(error_x, params.startle), deadband(error_y, params.startle)
        activation = min(2 * math.hypot(error_x, error_y) / params.startle, 1.0)
        _damp_trunk_tilt(arms, obs[i], 1 - memory.swing, activation * params.brace, targets[i])
        _move_waist(arms, params, side_sign(memory.swing), error_x, error_y, targets[i])
        _move_arms(arms, params, error_x, error_y, targets[i])


@kernel
def _damp_trunk_tilt(arms: Record, obs: Record, leg: int, damping: float, targets: Array) -> None:
    """Add damping to a stance hip. If it were always on, the light pelvis would chatter in a stoop."""
    tilt_rate = (obs.trunk_angular_velocity[0], obs.trunk_angular_velocity[1], 0.0)
    for k in range(len(arms.hip[leg])):
        targets[arms.hip[leg, k]] += damping * dot(tilt_rate, vector(arms.hip_axis[leg, k]))


@kernel
def _move_waist(
    arms: Record, params: Record, side: float, error_x: float, error_y: float, targets: Array
) -> None:
    """Twist and bend the waist for the velocity error, in m/s. `side` is the swing leg's `side_sign`."""
    yaw, pitch = arms.waist
    across = params.twist_across if side * error_y < 0 else 0.0
    targets[yaw] = (params.twist_aside + across) * error_y + params.twist_ahead * side * error_x
    sagittal = params.bow_ahead * max(error_x, 0.0) + params.bow_back * max(-error_x, 0.0)
    targets[pitch] = sagittal + params.bow_aside * abs(error_y)


@kernel
def _move_arms(arms: Record, params: Record, error_x: float, error_y: float, targets: Array) -> None:
    """Swing the arms along a forward error, and around and outward for a sideways one."""
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, _ = arms.joint[arm]
        side = side_sign(arm)
        targets[shoulder_pitch] += params.arms_ahead * error_x - side * params.arms_twist * error_y
        roll_gain = params.near_arm if side * error_y > 0 else params.far_arm
        targets[shoulder_roll] += side * roll_gain * abs(error_y)
