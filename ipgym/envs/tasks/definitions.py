"""What each task asks for. A task is only configuration: `episodes.py` carries it out."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ipgym.bodies.builtin import builtin_robot, size_ratios
from ipgym.bodies.robot import Robot
from ipgym.bodies.terrain import Course, Terrain
from ipgym.core.errors import InputError, check_names, check_number, check_range
from ipgym.core.records import Record, record
from ipgym.envs.tasks.skills.scenes import SKILLS, Skill

Range = tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Task:
    """Figures are for a body of the stock size. On another they scale with its leg length."""

    forward: Range = (0.3, 1.0)
    leftward: Range = (0.0, 0.0)
    turn: Range = (0.0, 0.0)
    stop_chance: float = 0.0
    """How often a drawn command is to stand still."""
    command_interval: Range | None = None
    """The time between commands; None draws one for the whole episode."""
    is_pushed: bool = False
    is_uneven: bool = False
    has_footholds: bool = False
    """Whether footholds say where to go, in the place of a drawn command."""
    has_goal: bool = False
    """Whether they are planned, among walls and holes."""
    skill: Skill | None = None
    """A scene, whose errands say where to go."""

    def terrain(self, robot: Robot) -> Terrain | None:
        scale = round(robot.leg_length / builtin_robot("biped").leg_length, 2)
        return Course(step=Course.step * scale, bumps=Course.bumps * scale) if self.is_uneven else None


TASKS = {
    "": Task(),
    "Push": Task(is_pushed=True),
    "Stand": Task(forward=(0.0, 0.0), is_pushed=True),
    "Joystick": Task(
        forward=(-0.5, 1.2), leftward=(-0.3, 0.3), turn=(-1.0, 1.0), stop_chance=0.15, command_interval=(3, 6)
    ),
    "Terrain": Task(is_uneven=True),
    "Footsteps": Task(has_footholds=True),
    "Navigate": Task(has_footholds=True, has_goal=True),
    **{name: Task(skill=skill) for name, skill in SKILLS.items()},
}

_PUSH_IMPULSE = (10.0, 70.0)  # N s on the default biped, and in proportion to the mass on another body
_PUSH_INTERVAL = (2.0, 5.0)
_PUSH_DURATION = 0.1
_QUIET_START = 1.0


def task_record(task: Task, robot: Robot, pushes: Any, period: float) -> Record:
    """A task's figures for this robot. `pushes` is the env's option, and `period` an action's length."""
    length, time = size_ratios(robot)
    speed, sideways = length / time, not robot.is_planar
    momentum = speed * robot.mass / builtin_robot("biped").mass

    if not (pushes is None or isinstance(pushes, bool | Mapping) or pushes == "task"):
        raise InputError(
            f"pushes must be None, True or a dict of impulse, interval and duration; got {pushes!r}"
        )
    given = pushes if isinstance(pushes, Mapping) else {}
    check_names("push setting", given, ["impulse", "interval", "duration"])
    return record(
        period=period,
        command_range=[
            _scaled(task.forward, speed),
            _scaled(task.leftward, sideways * speed),
            _scaled(task.turn, sideways / time),
        ],
        stop_chance=task.stop_chance,
        redraws_command=task.command_interval is not None,
        command_interval=_scaled(task.command_interval or (0, 0), time),
        is_pushed=task.is_pushed if pushes == "task" else pushes not in (None, False),
        push_impulse=check_range(
            "the pushes' impulse", given.get("impulse", _scaled(_PUSH_IMPULSE, momentum)), 0
        ),
        push_interval=check_range(
            "the pushes' interval", given.get("interval", _scaled(_PUSH_INTERVAL, time)), 0
        ),
        push_duration=check_number("the pushes' duration", given.get("duration", _PUSH_DURATION * time), 0),
        quiet_start=_QUIET_START * time,
    )


def _scaled(bounds: Range, factor: float) -> Range:
    return (bounds[0] * factor, bounds[1] * factor)
