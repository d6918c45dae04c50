"""Kernels for the course of an episode: its start, and the bookkeeping before and after each action.

In them, `robot` is the record from `robot_constants`, and `task` the one from `task_record`.
"""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import ZERO, add, assign, clamp, norm, vector, wrap_angle
from ipgym.simulation.pendulum import derive_balance
from ipgym.simulation.pushes import SCHEDULED_SLOT, compute_push_forces, record_strongest_push, schedule_push
from ipgym.simulation.state import Field

TASK_FIELDS = {
    "command": Field((3,), "forward m/s, leftward m/s, turn rad/s"),
    "heading_error": Field((), "the integral of the commanded turn minus the heading, rad"),
    "action": Field(("joints",), "the last action, clipped"),
    "previous_action": Field(("joints",), "the action before that"),
    "push_force": Field((3,), "the total force of the pushes during the last action, N"),
    "clock": Field((), "the gait clock's phase, from 0 to 1 over two nominal steps"),
    "touchdown": Field(("feet",), "whether each foot has just landed after a swing", np.bool_),
    "stride_time": Field(("feet",), "the time between each foot's last two touchdowns, s; 3600 until then"),
    "placement_error": Field((), "the last touchdown's distance from the step target for the command, m"),
    "time": Field((), "the time since the reset, s"),
}

PRIVATE_FIELDS = {
    "steps": Field((), "the number of actions since the reset", np.int64),
    "air_time": Field(("feet",), "the time since each foot was last loaded, s"),
    "last_landing": Field(("feet",), "the time of each foot's last touchdown, s"),
    "heading_goal": Field((), "the integral of the commanded turn, rad"),
    "task_command": Field((3,), "the command that the task drew"),
    "user_command": Field((3,), "the command that the user set"),
    "has_user_command": Field((), "whether the user's command is in force", np.bool_),
    "next_command_time": Field((), "when the task draws its next command, s"),
    "stream": Field((1,), "the random stream of commands, pushes and the first pose", np.uint64),
    "scene_stream": Field((1,), "that of all else, so that options leave those draws alone", np.uint64),
}

NOT_FINITE, UNPUSHED, PUSHED = range(3)  # what `apply_actions` returns

_LONG_AGO = 3600.0  # s
MIN_SWING_TIME = 0.3  # of the time scale: a shorter time in the air is a bounce
_STEP_LEAD = 0.45  # of the time scale: steady walking lands this time * speed short of the step target


@kernel(inline=True, nogil=True)
def start_episodes(states: Array, pushes: Array, boxed: Boxed, env_mask: Array) -> None:
    """Clear these envs' last episode, and draw the gait clock's phase, the command and the first push."""
    robot, task = boxed[()].robot, boxed[()].task
    for i, state in enumerate(states):
        if not env_mask[i]:
            continue
        state.steps, state.time, state.heading_goal, state.placement_error = 0, 0.0, 0.0, 0.0
        state.diverged, state.stance_foot, state.support_height = False, 0, 0.0
        state.action.fill(0)
        state.previous_action.fill(0)
        state.push_force.fill(0)
        state.last_push_force.fill(0)
        state.air_time.fill(0)
        state.stride_time.fill(_LONG_AGO)
        state.last_landing.fill(-_LONG_AGO)
        state.support_velocity.fill(0)
        state.clock = uniform(state.stream, 0.0, task.clock_spread)
        _draw_command(state, task)
        for push in pushes[i]:
            push.impulse = 0.0
        _draw_push(state, pushes[i, SCHEDULED_SLOT], robot, task, task.quiet_start)


@kernel(inline=True)
def apply_actions(
    states: Array, pushes: Array, boxed: Boxed, actions: Array, ctrl: Array, env_mask: Array
) -> int:
    """Turn actions into MuJoCo's controls, and compute the pushes' force for the coming step.

    Returns PUSHED if any env is pushed, else UNPUSHED. If an action is NaN or infinite, it changes nothing
    and returns NOT_FINITE.
    """
    robot, task = boxed[()].robot, boxed[()].task
    for value in actions.flat:
        if not math.isfinite(value):
            return NOT_FINITE
    outcome = UNPUSHED
    for i, state in enumerate(states):
        if not env_mask[i]:
            continue
        for joint in range(robot.num_driven):
            state.previous_action[joint] = state.action[joint]
            state.action[joint] = clamp(actions[i, joint], robot.action_low[joint], robot.action_high[joint])
            control = robot.ctrl_centre[joint] + robot.ctrl_range[joint] * state.action[joint]
            ctrl[i, robot.ctrl_index[joint]] = control
        force = compute_push_forces(pushes[i], state.trunk_angles[2], state.time, task.dt)
        assign(state.push_force, force)
        if force != ZERO:
            outcome = PUSHED
            record_strongest_push(state, pushes[i], state.time + task.dt)
    return outcome


@kernel(inline=True, nogil=True)
def advance(states: Array, pushes: Array, boxed: Boxed, env_mask: Array, steps: int) -> None:
    """Advance the clocks, balance quantities, commands and pushes of envs that have just been sensed.

    `steps` is 1 after an action, and 0 after a reset.
    """
    robot, task = boxed[()].robot, boxed[()].task
    elapsed = steps * task.dt
    for i, state in enumerate(states):
        if not env_mask[i]:
            continue
        state.steps += steps
        state.time = state.steps * task.dt
        state.clock = (state.clock + elapsed / task.clock_period) % 1.0
        state.heading_goal += (state.command[2] - task.heading_leak * state.heading_error) * elapsed
        state.heading_error = wrap_angle(state.heading_goal - state.trunk_angles[2])
        derive_balance(state, robot)
        _detect_touchdowns(state, robot, elapsed)

        if task.redraws_command and state.time >= state.next_command_time:
            _draw_command(state, task)
        assign(state.command, state.user_command if state.has_user_command else state.task_command)
        push = pushes[i, SCHEDULED_SLOT]
        if task.is_pushed and push.impulse == 0:
            _draw_push(state, push, robot, task, state.time)


@kernel(inline=True)
def _detect_touchdowns(state: Record, robot: Record, elapsed: float) -> None:
    """Note which feet have just landed after a swing, with their stride time and placement error."""
    for foot in range(len(state.foot_contact)):
        has_swung = state.air_time[foot] >= MIN_SWING_TIME * robot.time_scale
        state.touchdown[foot] = state.foot_contact[foot] and has_swung
        state.air_time[foot] = 0.0 if state.foot_contact[foot] else state.air_time[foot] + elapsed
        if state.touchdown[foot]:
            state.stride_time[foot] = min(state.time - state.last_landing[foot], _LONG_AGO)
            state.last_landing[foot] = state.time
            state.placement_error = _placement_error(state, robot, foot)


@kernel(inline=True)
def _placement_error(state: Record, robot: Record, foot: int) -> float:
    """How far a foot that has just landed is from where it would keep up the commanded velocity, in m."""
    sole, target, lead = state.foot_position[foot], state.step_target, _STEP_LEAD * robot.time_scale
    shortfall = to_heading_frame(state.facing, (target[0] - sole[0], target[1] - sole[1], 0.0))
    forward, left, _ = add(shortfall, vector(robot.foot_home[foot]))
    return norm((forward - lead * state.command[0], left - lead * state.command[1], 0.0))


@kernel(inline=True)
def _draw_command(state: Record, task: Record) -> None:
    """Draw the task's command, and the time of the next draw."""
    stops = uniform(state.stream, 0.0, 1.0) < task.stop_chance
    for axis in range(3):
        value = uniform(state.stream, task.command_range[axis, 0], task.command_range[axis, 1])
        state.task_command[axis] = 0.0 if stops else value
    wait = uniform(state.stream, task.command_interval[0], task.command_interval[1])
    state.next_command_time = state.time + wait


@kernel(inline=True)
def _draw_push(state: Record, push: Record, robot: Record, task: Record, after: float) -> None:
    """Draw the task's next push, which starts a random interval after the time `after`.

    It draws even where the task has no pushes, so that a seed starts the robot alike in every task.
    """
    start = after + uniform(state.stream, task.push_interval[0], task.push_interval[1])
    impulse = uniform(state.stream, task.push_impulse[0], task.push_impulse[1])
    direction = uniform(state.stream, 0.0, math.tau)
    if robot.is_planar:
        direction -= direction % math.pi
    schedule_push(push, robot.torso, start, task.push_duration, impulse if task.is_pushed else 0.0, direction)
