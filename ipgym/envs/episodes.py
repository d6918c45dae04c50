"""The course of an episode: its start, and what happens before and after each action."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import IDENTITY, to_heading_frame
from ipgym.core.vectors import ZERO, add, assign, clamp, norm, vector, wrap_angle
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


@kernel(inline=True)
def start_episodes(states: Array, pushes: Array, body: Record, task: Record, env_mask: Array) -> None:
    """Forget the last episode, and draw the command, the clock and the first push."""
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state = states[i]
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
        state.clock = uniform(state.stream, 0.0, 1.0)
        _draw_command(state, task)
        for push in pushes[i]:
            push.impulse = 0.0
        _draw_push(state, pushes[i, TASK_SLOT], body, task, task.quiet_start)


@kernel(inline=True)
def stand_up(state: Record, body: Record, chains: Array, pose: Record, qpos: Array, qvel: Array) -> None:
    """Write a state near the nominal pose and near rest, with the lowest corner of a sole on the ground."""
    for joint in range(len(state.joint_angles)):
        state.joint_angles[joint] = body.nominal_pose[joint] + uniform(
            state.stream, -_ANGLE_NOISE, _ANGLE_NOISE
        )
        qpos[body.joint_qpos[joint]] = state.joint_angles[joint]
    lowest = math.inf
    for chain in chains:
        set_pose(chain, pose, state.joint_angles, IDENTITY)
        lowest = min(lowest, lowest_point(chain, pose))
    qpos[body.root_qpos + body.height_axis] = -lowest - 5e-4 * body.leg_length
    for axis in range(body.height_axis):
        qvel[body.root_qvel + axis] = uniform(state.stream, -_SPEED_NOISE, _SPEED_NOISE) * body.speed_scale


@kernel(inline=True)
def apply_actions(
    states: Array, pushes: Array, boxed: Boxed, actions: Array, ctrl: Array, env_mask: Array
) -> int:
    """Set the controls and work out the pushes' force. Changes nothing if it returns NOT_FINITE."""
    body, task = boxed[()].body, boxed[()].task
    for value in actions.flat:
        if not math.isfinite(value):
            return NOT_FINITE
    outcome = UNPUSHED
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state = states[i]
        for joint in range(len(state.action)):
            state.previous_action[joint] = state.action[joint]
            state.action[joint] = clamp(actions[i, joint], -1.0, 1.0)
            ctrl[i, joint] = body.ctrl_centre[joint] + body.ctrl_range[joint] * state.action[joint]
        force = deliver(pushes[i], state.trunk_angles[2], state.time, task.period)
        assign(state.push_force, force)
        if force != ZERO:
            outcome = PUSHED
            remember_strongest(state, pushes[i], state.time + task.period)
    return outcome


@kernel(inline=True)
def advance(states: Array, pushes: Array, boxed: Boxed, env_mask: Array, steps: int) -> None:
    """Bring freshly sensed rows up to date, `steps` actions on: one, or none after a reset."""
    body, task = boxed[()].body, boxed[()].task
    elapsed = steps * task.period
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state = states[i]
        state.steps += steps
        state.time = state.steps * task.period
        state.clock = (state.clock + elapsed / (2 * body.usual_step_time)) % 1.0
        state.heading_goal += state.command[2] * elapsed
        state.heading_error = wrap_angle(state.heading_goal - state.trunk_angles[2])
        derive_balance(state, body)
        _watch_feet(state, body, elapsed)

        if task.redraws_command and state.time >= state.next_command_time:
            _draw_command(state, task)
        assign(state.command, state.user_command if state.has_user_command else state.task_command)
        push = pushes[i, TASK_SLOT]
        if task.is_pushed and push.impulse == 0:
            _draw_push(state, push, body, task, state.time)


@kernel(inline=True)
def _watch_feet(state: Record, body: Record, elapsed: float) -> None:
    for foot in range(len(state.foot_contact)):
        state.touchdown[foot] = (
            state.foot_contact[foot] and state.air_time[foot] >= _SHORTEST_SWING * body.time_scale
        )
        state.air_time[foot] = 0.0 if state.foot_contact[foot] else state.air_time[foot] + elapsed
        if state.touchdown[foot]:
            state.stride_time[foot] = min(state.time - state.last_landing[foot], _LONG_AGO)
            state.last_landing[foot] = state.time
            sole, lead = state.foot_position[foot], _STEP_LEAD * body.time_scale
            short = to_heading_frame(
                state.facing, (state.step_target[0] - sole[0], state.step_target[1] - sole[1], 0.0)
            )
            short = add(short, vector(body.foot_home[foot]))
            state.placement_error = norm(
                (short[0] - lead * state.command[0], short[1] - lead * state.command[1], 0.0)
            )


@kernel(inline=True)
def _draw_command(state: Record, task: Record) -> None:
    stops = uniform(state.stream, 0.0, 1.0) < task.stop_chance
    for axis in range(3):
        value = uniform(state.stream, task.command_range[axis, 0], task.command_range[axis, 1])
        state.task_command[axis] = 0.0 if stops else value
    state.next_command_time = state.time + uniform(
        state.stream, task.command_interval[0], task.command_interval[1]
    )


@kernel(inline=True)
def _draw_push(state: Record, push: Record, body: Record, task: Record, after: float) -> None:
    """Draw a push even where the task has none, so that a seed starts the body alike in every task."""
    start = after + uniform(state.stream, task.push_interval[0], task.push_interval[1])
    impulse = uniform(state.stream, task.push_impulse[0], task.push_impulse[1])
    direction = uniform(state.stream, 0.0, math.tau)
    if body.is_planar:
        direction -= direction % math.pi
    schedule(push, body.torso, start, task.push_duration, impulse if task.is_pushed else 0.0, direction)
