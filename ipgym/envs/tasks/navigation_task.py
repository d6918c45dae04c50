"""The footholds of `Navigate`, which the planner lays from where the body really is."""

import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.bodies.robot import Robot
from ipgym.bodies.room import WALLS, draw_room
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record
from ipgym.envs.tasks.foothold_task import FootholdTask
from ipgym.envs.tasks.footholds import MOST_FOOTHOLDS, SHOWN, lay_footholds
from ipgym.navigation import Plan, Planner, Walker
from ipgym.navigation.planner import Foot

ARRIVAL = 0.4
"""How near the goal the centre of mass must be, in metres on a body of the stock size."""

_FEET: tuple[Foot, Foot] = ("left", "right")
_RUNNING_OUT = (
    SHOWN + 3
)  # footholds: a plan ends in a stop, which is to be replaced before it comes into view
_RETRY = 10  # actions between attempts, while there is no plan
_ASIDE = 1000.0  # metres: where the room is while the user commands


def walker_of(robot: Robot) -> Walker:
    """The steps that the planner may ask of this body, and the room that it leaves it."""
    length, time = size_ratios(robot)[0], robot.usual_step_time
    speed = length * 0.4 / time
    return Walker(
        speed=speed,
        max_speed_change=0.4 * speed,
        step_time=time,
        min_step_time=time,
        max_step_time=4 / 3 * time,
        min_step_length=0.15 * length,
        max_step_length=0.6 * length,
        step_width=0.19 * length,
        min_step_width=0.16 * length,
        max_step_width=0.36 * length,
        back_step=0.15 * length,
        max_turn=0.6,
        max_toe_in=0.2,
        max_twist=0.0,
        torso_width=0.6 * length,
        torso_depth=0.4 * length,
        foot_radius=0.135 * length,
        height=robot.com_height,
        horizon=9 * time,
        max_nodes=600,
    )


class NavigationTask(FootholdTask):
    info_fields = (*FootholdTask.info_fields, "arrived")

    def __init__(self, robot: Robot, body: Record, states: Array, mocap_pos: Array) -> None:
        super().__init__(body, states)
        self._scale, self._walker = size_ratios(robot)[0], walker_of(robot)
        self._wall_places = mocap_pos[:, -WALLS:]
        self._planners: dict[int, tuple[bytes, Planner]] = {}

    def start(self, env_mask: Array) -> None:
        """Draw rooms until one has a way to its goal."""
        for row in np.flatnonzero(env_mask).tolist():
            state = self._states[row]
            random = np.random.RandomState(int(uniform(state["scene_stream"], 0.0, 2.0**32)))
            while True:
                state["walls"], state["holes"], state["goal"] = (
                    part * self._scale for part in draw_room(random)
                )
                if self._planner(row).plan(state["goal"], stance="left", foot=(0, 0, 0)).steps:
                    break
            if state["has_user_command"]:
                for name in ("walls", "holes", "goal"):
                    state[name] -= _ASIDE
            self._wall_places[row, :, :2] = (state["walls"][:, :2] + state["walls"][:, 2:]) / 2
            self._wall_places[row, :, 2] = 0

    def _lay(self, env_mask: Array) -> None:
        states = self._states
        self._judge(env_mask)
        commanded = env_mask & states["has_user_command"]
        states["foothold_count"][commanded] = np.minimum(states["foothold_count"][commanded], SHOWN)
        lay_footholds(states, self._body, commanded)
        env_mask = env_mask & ~(states["has_user_command"] | states["fallen"] | states["diverged"])
        count, is_due = states["foothold_count"], states["touchdown"].any(axis=1)
        is_lost = (count == 0) & ~states["arrived"] & (is_due | (states["steps"] % _RETRY == 0))
        is_short = states["landed"] & (count > 0) & (count <= _RUNNING_OUT)
        for row in np.flatnonzero(env_mask & (is_lost | is_short)).tolist():
            (self._plan_afresh if is_lost[row] else self._plan_on)(row)

    def _judge(self, env_mask: Array) -> None:
        """A foot that bears on a hole is a fall: the ground itself is whole."""
        states = self._states
        points, holes = states["foot_cop"][:, :, None, :2], states["holes"][:, None]
        is_between = (holes[..., :2] < points) & (points < holes[..., 2:])
        is_over = (is_between[..., 0] & is_between[..., 1]).any(axis=2)
        states["fallen"] |= env_mask & (is_over & (states["foot_contact"] > 0)).any(axis=1)
        squares = np.square(states["com"][:, :2] - states["goal"]).sum(axis=1)
        states["arrived"] = (squares < (ARRIVAL * self._scale) ** 2) & ~states["fallen"]

    def _plan_afresh(self, row: int) -> None:
        state = self._states[row]
        stance = 1 - state["foothold_leg"]
        self._keep(
            row,
            0,
            self._plan(row, stance, state["last_footholds"][stance], state["com"], state["com_velocity"]),
        )

    def _plan_on(self, row: int) -> None:
        """Keep the footholds in view, for which the body is already moving, and plan from the last."""
        state = self._states[row]
        leg, count = state["foothold_leg"], state["foothold_count"]
        track = np.vstack([state["last_footholds"][[leg, 1 - leg]], state["footholds"][:count]])
        if np.linalg.norm(track[-2:, :2].mean(axis=0) - state["goal"]) < ARRIVAL * self._scale:
            return
        kept = min(count, SHOWN)
        earlier, before, last = track[kept - 1 : kept + 2]
        velocity = (last - earlier) / (2 * self._walker.step_time)
        self._keep(row, kept, self._plan(row, (leg + kept - 1) % 2, last, (before + last) / 2, velocity))

    def _plan(self, row: int, stance: int, foot: Array, position: Array, velocity: Array) -> Plan:
        return self._planner(row).plan(
            self._states["goal"][row],
            stance=_FEET[stance],
            foot=foot,
            position=position[:2],
            velocity=velocity[:2],
            radius=ARRIVAL * self._scale / 2,
        )

    def _keep(self, row: int, first: int, plan: Plan) -> None:
        """Make a plan's steps the footholds from `first` on. A plan with none changes nothing."""
        if steps := [(step.x, step.y, step.heading) for step in plan.steps[: MOST_FOOTHOLDS - first]]:
            self._states["footholds"][row, first : first + len(steps)] = steps
            self._states["foothold_count"][row] = first + len(steps)

    def _planner(self, row: int) -> Planner:
        """The room changes at a reset, and may at a restore."""
        walls, holes = self._states["walls"][row], self._states["holes"][row]
        room = walls.tobytes() + holes.tobytes()
        if row not in self._planners or self._planners[row][0] != room:
            self._planners[row] = (room, Planner(walls, holes, self._walker))
        return self._planners[row][1]
