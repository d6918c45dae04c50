"""Motion capture of a policy: its walk as the same body landmarks that a clip of a person has."""

import math
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_number
from ipgym.core.records import Array
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.running.playback import PolicyPlayer, Scenario
from ipgym.gait.database import Database, SkipCallback, extract_steps
from ipgym.gait.landmarks import SIDES
from ipgym.gait.motion import Motion, fill_landmarks
from ipgym.viewing.moment import Clip

BASELINES = ("coros", "simbicon", "preview")
SPEEDS = (0.4, 0.6, 0.8, 1.0)  # m/s

_SETTLING = 3.0  # seconds after a reset that are left out
# In leg lengths:
_PLANAR_HALF_WIDTH = 0.1  # A planar robot's legs are set apart, so that its hips show a heading.
_NECK_HEIGHT, _TOE_LENGTH = 0.57, 0.15


def record_walks(
    entry: Entry,
    env_id: str,
    skipped: SkipCallback,
    speeds: Sequence[float] = SPEEDS,
    seconds: float = 6.0,
    robot: Robot | None = None,
    allow_imports: bool = False,
) -> Iterator[Database]:
    """Yield the footsteps of an undisturbed walk at each speed. `skipped` is told of each that fails."""
    check_number("seconds", seconds, 1, 500)
    scenario = Scenario(env_id, seconds=_SETTLING + seconds, robot=robot, terrain=None, task_pushes=False)
    player = PolicyPlayer(entry, scenario, allow_imports)
    if len(player.robot.legs) != len(SIDES):
        raise InputError(f"the gait space is for bodies with two legs, and {player.name} runs on {env_id}")
    for speed in speeds:
        player.set_command((speed, 0, 0))
        player.restart(0)
        clip = player.record()._replace(name=f"{player.name} at {speed:g} m/s")
        try:
            if player.has_ended:
                raise InputError(f"{clip.name} fell after {clip.moments[-1].state.time:.1f} s")
            yield extract_steps(capture_motion(player.robot, clip))
        except InputError as error:
            skipped(error)


def capture_motion(robot: Robot, clip: Clip) -> Motion:
    """A clip's landmarks, once its gait has settled. The arms hang from the trunk, whatever the robot has."""
    data, size = robot.posed(0.0), robot.leg_length
    trunk = data.body(robot.trunk)
    up = trunk.xmat[6:].copy()  # in the trunk's frame

    frames = []
    for moment in clip.moments[round(_SETTLING / clip.period) :]:
        data.qpos[:] = moment.qpos
        mujoco.mj_kinematics(robot.model, data)
        points: dict[str, Array] = {}
        for side, outward, leg, sole in zip(SIDES, (1, -1), robot.legs, robot.soles, strict=True):
            ankle = data.joint(leg.ankle[0]).xanchor if leg.ankle else sole.place(data)
            toe = ankle + data.body(sole.body).xmat.reshape(3, 3) @ sole.axes[0] * _TOE_LENGTH * size
            hip, knee = data.joint(leg.hip[-1]).xanchor, data.joint(leg.knee).xanchor
            shift = np.array([0, outward * _PLANAR_HALF_WIDTH * size * robot.is_planar, 0])
            for name, point in {"hip": hip, "knee": knee, "ankle": ankle, "toe": toe}.items():
                points[f"{side}_{name}"] = point + shift
        pelvis = (points["left_hip"] + points["right_hip"]) / 2
        frames.append(points | {"neck": pelvis + trunk.xmat.reshape(3, 3) @ up * _NECK_HEIGHT * size})
    paths = {landmark: np.array([frame[landmark] for frame in frames]) for landmark in frames[0]}
    leg_length = float(np.linalg.norm(paths["left_hip"] - paths["left_ankle"], axis=1).max())
    time_scale = robot.usual_step_time / math.pi
    return Motion(clip.name, clip.period, fill_landmarks(paths, leg_length), time_scale, _SETTLING)
