"""The task components with footholds: laid at random in `Footsteps`, and by a planner in `Navigate`."""

from typing import TYPE_CHECKING, Literal

import mujoco
import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.bodies.robot import Robot
from ipgym.bodies.room import NUM_WALLS, model_with_walls, sample_room
from ipgym.core.errors import InputError
from ipgym.core.random import uniform
from ipgym.core.records import Array, box
from ipgym.envs.tasks import footholds
from ipgym.envs.tasks.component import Component
from ipgym.envs.tasks.foothold_terms import FOOTHOLD_EXTRAS
from ipgym.envs.tasks.footholds import MAX_FOOTHOLDS, VISIBLE_FOOTHOLDS
from ipgym.envs.terms.extra_terms import Context
from ipgym.simulation.physics import Physics

if TYPE_CHECKING:  # The planner is slow to import, so only an env that needs it does.
    from ipgym.navigation import Planner, Walker

GOAL_RADIUS = 0.4
"""How near the goal the CoM must come, in m on a robot of the built-in size."""

# A plan ends in a stop. It is extended when this few footholds are left, before the policy sees the stop.
_REPLAN_COUNT = VISIBLE_FOOTHOLDS + 3
_ROOM_FIELDS = ("walls", "holes", "goal")
_RETRY_INTERVAL = 10  # actions between attempts, while there is no plan
_FAR_AWAY = 1000.0  # m: the room is moved this far off while the user sets the command


class FootholdComponent(Component):
    """Keeps footholds laid ahead of a biped, and sets the command that walks over them."""

    fields, terms = footholds.FOOTHOLD_FIELDS, FOOTHOLD_EXTRAS
    info_fields: tuple[str, ...] = ("landed", "foothold_miss")

    def check_robot(self, robot: Robot) -> None:
        if robot.is_planar or len(robot.legs) != 2:
            raise InputError(f"footholds are for a 3D biped, and this is a {robot.kind}")

    def attach(self, context: Context, physics: Physics) -> None:
        self._states, self._constants = context.states, box(context.constants)

    def after_step(self, env_mask: Array, elapsed: float) -> None:
        footholds.record_landings(self._states, self._constants, env_mask)
        self._lay_footholds(env_mask)
        footholds.command_from_footholds(self._states, self._constants, env_mask)

    def _lay_footholds(self, env_mask: Array) -> None:
        footholds.lay_footholds(self._states, self._constants, env_mask)


def planner_limits(robot: Robot) -> "Walker":
    """The steps that the planner may ask of this robot, and the clearance that it must leave it."""
    from ipgym.navigation import Walker

    length, time = scale_factors(robot).length, robot.usual_step_time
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


class NavigationComponent(FootholdComponent):
    """Draws a room of walls and holes, and plans footholds to its goal from where the robot really is."""

    info_fields = (*FootholdComponent.info_fields, "arrived")
    scene_name = "Navigate"

    def build_model(self, robot: Robot) -> mujoco.MjModel:
        return model_with_walls(robot)

    def attach(self, context: Context, physics: Physics) -> None:
        super().attach(context, physics)
        self._scale, self._walker = scale_factors(context.robot).length, planner_limits(context.robot)
        self._goal_radius = GOAL_RADIUS * self._scale
        self._wall_positions = physics.bind("mocap_pos")[:, -NUM_WALLS:]
        self._planners: dict[int, tuple[bytes, Planner]] = {}

    def detach(self) -> None:
        del self._wall_positions

    def reset(self, env_mask: Array) -> None:
        """Draw rooms until one has a path to its goal, and move the walls there."""
        for env in np.flatnonzero(env_mask).tolist():
            state = self._states[env]
            random = np.random.RandomState(int(uniform(state["scene_stream"], 0.0, 2.0**32)))
            while True:
                for name, values in zip(_ROOM_FIELDS, sample_room(random), strict=True):
                    state[name] = values * self._scale
                if self._planner(env).plan(state["goal"], stance="left", foot=(0, 0, 0)).steps:
                    break
            if state["has_user_command"]:
                for name in _ROOM_FIELDS:
                    state[name] -= _FAR_AWAY
            self._wall_positions[env, :, :2] = (state["walls"][:, :2] + state["walls"][:, 2:]) / 2
            self._wall_positions[env, :, 2] = 0

    def _lay_footholds(self, env_mask: Array) -> None:
        """Plan where an env has no footholds or few. Under a user's command, lay them evenly instead."""
        states = self._states
        self._check_holes_and_goal(env_mask)
        commanded = env_mask & states["has_user_command"]
        count = states["foothold_count"]
        count[commanded] = np.minimum(count[commanded], VISIBLE_FOOTHOLDS)
        footholds.lay_footholds(states, self._constants, commanded)
        env_mask = env_mask & ~(states["has_user_command"] | states["fallen"] | states["diverged"])
        is_due = states["touchdown"].any(axis=1) | (states["steps"] % _RETRY_INTERVAL == 0)
        needs_plan = (count == 0) & ~states["arrived"] & is_due
        needs_more = states["landed"] & (count > 0) & (count <= _REPLAN_COUNT)
        for env in np.flatnonzero(env_mask & (needs_plan | needs_more)).tolist():
            (self._replan if needs_plan[env] else self._extend_plan)(env)

    def _check_holes_and_goal(self, env_mask: Array) -> None:
        """Set `arrived`, and count a loaded foot over a hole as a fall: MuJoCo's ground has no holes."""
        states = self._states
        points, holes = states["foot_cop"][:, :, None, :2], states["holes"][:, None]
        is_between = (holes[..., :2] < points) & (points < holes[..., 2:])
        is_over = (is_between[..., 0] & is_between[..., 1]).any(axis=2)
        states["fallen"] |= env_mask & (is_over & (states["foot_contact"] > 0)).any(axis=1)
        squares = np.square(states["com"][:, :2] - states["goal"]).sum(axis=1)
        states["arrived"] = (squares < self._goal_radius**2) & ~states["fallen"]

    def _replan(self, env: int) -> None:
        """Plan from the stance foot and the CoM as they are now."""
        state = self._states[env]
        stance = 1 - state["foothold_leg"]
        self._plan(env, 0, stance, state["last_footholds"][stance], state["com"], state["com_velocity"])

    def _extend_plan(self, env: int) -> None:
        """Keep the visible footholds, which the robot is already heading for, and plan on from the last."""
        state = self._states[env]
        leg, count = state["foothold_leg"], state["foothold_count"]
        track = np.vstack([state["last_footholds"][[leg, 1 - leg]], state["footholds"][:count]])
        if np.linalg.norm(track[-2:, :2].mean(axis=0) - state["goal"]) < self._goal_radius:
            return
        kept = min(count, VISIBLE_FOOTHOLDS)
        earlier, before, last = track[kept - 1 : kept + 2]
        velocity = (last - earlier) / (2 * self._walker.step_time)
        self._plan(env, kept, (leg + kept - 1) % 2, last, (before + last) / 2, velocity)

    def _plan(self, env: int, first: int, leg: int, foot: Array, com: Array, velocity: Array) -> None:
        """Plan the footholds from number `first` on. If no plan is found, nothing changes.

        The plan starts on the stance `leg`, at `foot` (x, y, heading), with this CoM position and velocity.
        """
        state, radius = self._states[env], self._goal_radius / 2
        stance: Literal["left", "right"] = "right" if leg else "left"
        plan = self._planner(env).plan(
            state["goal"], stance=stance, foot=foot, position=com[:2], velocity=velocity[:2], radius=radius
        )
        if steps := [(step.x, step.y, step.heading) for step in plan.steps[: MAX_FOOTHOLDS - first]]:
            state["footholds"][first : first + len(steps)] = steps
            state["foothold_count"] = first + len(steps)

    def _planner(self, env: int) -> "Planner":
        """This env's planner, rebuilt if the room has changed at a reset or a restore."""
        walls, holes = self._states["walls"][env], self._states["holes"][env]
        room = walls.tobytes() + holes.tobytes()
        if env not in self._planners or self._planners[env][0] != room:
            from ipgym.navigation import Planner

            self._planners[env] = (room, Planner(walls, holes, self._walker))
        return self._planners[env][1]
