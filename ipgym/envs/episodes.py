"""The course of an episode: its start, and what happens before and after each action."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import IDENTITY, along
from ipgym.core.vectors import ZERO, add, clamp, norm, put, vector, wrap_angle
from ipgym.kinematics.chain import lowest_point, set_pose
from ipgym.simulation.pendulum import derive_balance
from ipgym.simulation.pushes import TASK_SLOT, deliver, remember_strongest, schedule
from ipgym.simulation.state import Field

TASK_FIELDS = {
    "command": Field((3,), "forward m/s, leftward m/s, turn rad/s"),
    "heading_error": Field((), "the integral of the commanded turn, less the heading"),
    "action": Field(("joints",), "the last action, clipped"),
    "previous_action": Field(("joints",), "the one before"),
    "push_force": Field((3,), "the pushes' force during the last action"),
    "clock": Field((), "the gait clock, from 0 to 1 over two usual steps"),
    "touchdown": Field(("feet",), "whether each foot has just landed after a swing", np.bool_),
    "stride_time": Field(("feet",), "between each foot's last two such landings; an hour until it has two"),
    "placement_error": Field((), "how far the last landing was from the step target for the command"),
    "time": Field((), "since the reset"),
}

PRIVATE_FIELDS = {
    "steps": Field((), "actions since the reset", np.int64),
    "air_time": Field(("feet",), "since each foot was last loaded"),
    "last_landing": Field(("feet",), "when each foot last landed after a swing"),
    "heading_goal": Field((), "the integral of the commanded turn"),
    "task_command": Field((3,), "the command that the task drew"),
    "user_command": Field((3,), "the command that the user set"),
    "has_user_command": Field((), "whether that one counts", np.bool_),
    "next_command_time": Field((), "when the task draws again"),
    "stream": Field((1,), "the random stream", np.uint64),
    "scene_stream": Field((1,), "another, so that terrain and `randomize` leave that one's draws", np.uint64),
}

NOT_FINITE, UNPUSHED, PUSHED = range(3)

_LONG_AGO = 3600.0  # seconds
_ANGLE_NOISE = 0.01  # radians
_SPEED_NOISE = 0.015  # of the speed scale: 0.045 m/s on the default biped
_SHORTEST_SWING = 0.3  # of the time scale: anything less is a bounce
_STEP_LEAD = 0.45  # of the time scale: a steady walker steps this long, at its speed, short of the target


@kernel
def start_episodes(states: Array, pushes: Array, body: Record, task: Record, rows: Array) -> None:
    """Forget the last episode, and draw the command, the clock and the first push."""
    for i in range(len(states)):
        if not rows[i]:
            continue
        s = states[i]
        s.steps, s.time, s.heading_goal, s.placement_error = 0, 0.0, 0.0, 0.0
        s.diverged, s.stance_foot, s.support_height = False, 0, 0.0
        s.action.fill(0)
        s.previous_action.fill(0)
        s.push_force.fill(0)
        s.last_push_force.fill(0)
        s.air_time.fill(0)
        s.stride_time.fill(_LONG_AGO)
        s.last_landing.fill(-_LONG_AGO)
        s.support_velocity.fill(0)
        s.clock = uniform(s.stream, 0.0, 1.0)
        _draw_command(s, task)
        for push in pushes[i]:
            push.impulse = 0.0
        _draw_push(s, pushes[i, TASK_SLOT], body, task, task.quiet_start)


@kernel
def stand_up(s: Record, body: Record, chains: Array, pose: Record, qpos: Array, qvel: Array) -> None:
    """Write a state near the nominal pose and near rest, with the lowest corner of a sole on the ground."""
    for joint in range(len(s.joint_angles)):
        s.joint_angles[joint] = body.nominal_pose[joint] + uniform(s.stream, -_ANGLE_NOISE, _ANGLE_NOISE)
        qpos[body.joint_qpos[joint]] = s.joint_angles[joint]
    lowest = math.inf
    for chain in chains:
        set_pose(chain, pose, s.joint_angles, IDENTITY)
        lowest = min(lowest, lowest_point(chain, pose))
    qpos[body.root_qpos + body.height_axis] = -lowest - 5e-4 * body.leg_length
    for axis in range(body.height_axis):
        qvel[body.root_qvel + axis] = uniform(s.stream, -_SPEED_NOISE, _SPEED_NOISE) * body.speed_scale


@kernel
def apply_actions(
    states: Array, pushes: Array, boxed: Boxed, actions: Array, ctrl: Array, rows: Array
) -> int:
    """Set the controls and work out the pushes' force. Changes nothing if it returns NOT_FINITE."""
    body, task = boxed[()].body, boxed[()].task
    for value in actions.flat:
        if not math.isfinite(value):
            return NOT_FINITE
    outcome = UNPUSHED
    for i in range(len(states)):
        if not rows[i]:
            continue
        s = states[i]
        for joint in range(len(s.action)):
            s.previous_action[joint] = s.action[joint]
            s.action[joint] = clamp(actions[i, joint], -1.0, 1.0)
            ctrl[i, joint] = body.ctrl_centre[joint] + body.ctrl_range[joint] * s.action[joint]
        force = deliver(pushes[i], s.trunk_angles[2], s.time, task.period)
        put(s.push_force, force)
        if force != ZERO:
            outcome = PUSHED
            remember_strongest(s, pushes[i], s.time + task.period)
    return outcome


@kernel
def advance(states: Array, pushes: Array, boxed: Boxed, rows: Array, steps: int) -> None:
    """Bring freshly sensed rows up to date, `steps` actions on: one, or none after a reset."""
    body, task = boxed[()].body, boxed[()].task
    elapsed = steps * task.period
    for i in range(len(states)):
        if not rows[i]:
            continue
        s = states[i]
        s.steps += steps
        s.time = s.steps * task.period
        s.clock = (s.clock + elapsed / (2 * body.usual_step_time)) % 1.0
        s.heading_goal += s.command[2] * elapsed
        s.heading_error = wrap_angle(s.heading_goal - s.trunk_angles[2])
        derive_balance(s, body)
        _watch_feet(s, body, elapsed)

        if task.redraws_command and s.time >= s.next_command_time:
            _draw_command(s, task)
        put(s.command, s.user_command if s.has_user_command else s.task_command)
        push = pushes[i, TASK_SLOT]
        if task.is_pushed and push.impulse == 0:
            _draw_push(s, push, body, task, s.time)


@kernel
def _watch_feet(s: Record, body: Record, elapsed: float) -> None:
    for foot in range(len(s.foot_contact)):
        s.touchdown[foot] = s.foot_contact[foot] and s.air_time[foot] >= _SHORTEST_SWING * body.time_scale
        s.air_time[foot] = 0.0 if s.foot_contact[foot] else s.air_time[foot] + elapsed
        if s.touchdown[foot]:
            s.stride_time[foot] = min(s.time - s.last_landing[foot], _LONG_AGO)
            s.last_landing[foot] = s.time
            sole, lead = s.foot_position[foot], _STEP_LEAD * body.time_scale
            short = along(s.facing, (s.step_target[0] - sole[0], s.step_target[1] - sole[1], 0.0))
            short = add(short, vector(body.foot_home[foot]))
            s.placement_error = norm((short[0] - lead * s.command[0], short[1] - lead * s.command[1], 0.0))


@kernel
def _draw_command(s: Record, task: Record) -> None:
    stops = uniform(s.stream, 0.0, 1.0) < task.stop_chance
    for axis in range(3):
        value = uniform(s.stream, task.command_range[axis, 0], task.command_range[axis, 1])
        s.task_command[axis] = 0.0 if stops else value
    s.next_command_time = s.time + uniform(s.stream, task.command_interval[0], task.command_interval[1])


@kernel
def _draw_push(s: Record, push: Record, body: Record, task: Record, after: float) -> None:
    """Draw a push even where the task has none, so that a seed starts the body alike in every task."""
    start = after + uniform(s.stream, task.push_interval[0], task.push_interval[1])
    impulse = uniform(s.stream, task.push_impulse[0], task.push_impulse[1])
    direction = uniform(s.stream, 0.0, math.tau)
    if body.is_planar:
        direction -= direction % math.pi
    schedule(push, body.torso, start, task.push_duration, impulse if task.is_pushed else 0.0, direction)
