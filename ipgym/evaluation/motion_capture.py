"""Motion capture of a policy: the same landmarks as a clip of a person has."""

import math
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_number
from ipgym.core.records import Array
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.running.playback import Player, Script
from ipgym.gait.database import Database, Skipped, steps_of
from ipgym.gait.landmarks import SIDES
from ipgym.gait.motion import Motion, complete
from ipgym.viewing.moment import Clip

BASELINES = ("coros", "simbicon", "preview")
SPEEDS = (0.4, 0.6, 0.8, 1.0)
SETTLING = 3.0
"""The seconds after a reset that are left out."""

_PLANAR_WIDTH = (
    0.1  # of the leg's length: a planar body's legs are set apart, so that its hips show a heading
)
_NECK, _TOE = 0.57, 0.15  # likewise


def record_steps(
    entry: Entry,
    env_id: str,
    skipped: Skipped,
    speeds: Sequence[float] = SPEEDS,
    seconds: float = 6.0,
    robot: Robot | None = None,
    allow_imports: bool = False,
) -> Iterator[Database]:
    """The steps of an undisturbed walk at each speed. `skipped` is told of each that fails."""
    check_number("seconds", seconds, 1, 500)
    script = Script(env_id, seconds=SETTLING + seconds, robot=robot, terrain=None, is_calm=True)
    player = Player(entry, script, allow_imports)
    if len(player.sim.robot.legs) != len(SIDES):
        raise InputError(f"the gait space is for bodies with two legs, and {player.name} runs on {env_id}")
    for speed in speeds:
        player.sim.set_command((speed, 0, 0))
        player.restart(0)
        clip = player.record()._replace(name=f"{player.name} at {speed:g} m/s")
        try:
            if player.has_ended:
                raise InputError(f"{clip.name} fell after {clip.moments[-1].state.time:.1f} s")
            yield steps_of(capture(player.sim.robot, clip))
        except InputError as error:
            skipped(error)


def capture(robot: Robot, clip: Clip) -> Motion:
    """The motion after `SETTLING`. The arms hang from the trunk, whether or not the body has any."""
    data, size = robot.posed(0.0), robot.leg_length
    trunk = data.body(robot.trunk)
    up = trunk.xmat[6:].copy()

    frames = []
    for moment in clip.moments[round(SETTLING / clip.period) :]:
        data.qpos[:] = moment.qpos
        mujoco.mj_kinematics(robot.model, data)
        points: dict[str, Array] = {}
        for side, outward, leg, sole in zip(SIDES, (1, -1), robot.legs, robot.soles, strict=True):
            ankle = data.joint(leg.ankle[0]).xanchor if leg.ankle else sole.place(data)
            toe = ankle + data.body(sole.body).xmat.reshape(3, 3) @ sole.axes[0] * _TOE * size
            joints = {"hip": data.joint(leg.hip[-1]).xanchor, "knee": data.joint(leg.knee).xanchor}
            apart = np.array([0, outward * _PLANAR_WIDTH * size * robot.is_planar, 0])
            points |= {
                f"{side}_{part}": at + apart for part, at in (joints | {"ankle": ankle, "toe": toe}).items()
            }
        pelvis = (points["left_hip"] + points["right_hip"]) / 2
        frames.append(points | {"neck": pelvis + trunk.xmat.reshape(3, 3) @ up * _NECK * size})
    paths = {landmark: np.array([frame[landmark] for frame in frames]) for landmark in frames[0]}
    leg_length = float(np.linalg.norm(paths["left_hip"] - paths["left_ankle"], axis=1).max())
    return Motion(
        clip.name, clip.period, complete(paths, leg_length), robot.usual_step_time / math.pi, SETTLING
    )
