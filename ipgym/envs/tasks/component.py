"""The base class of the parts that a task is made of."""

from collections.abc import Mapping

import mujoco

from ipgym.bodies.robot import Robot
from ipgym.core.records import Array
from ipgym.envs.terms.extra_terms import Context, ExtraTerms
from ipgym.simulation.physics import Physics
from ipgym.simulation.state import Field


class Component:
    """A part of a task, such as footholds or a skill's scene. Each hook does nothing unless overridden.

    A simulation runs its own copy of each component, and calls the hooks in this order:

        made:      check_robot, build_model, attach
        reset:     release_models, before_reset, (the robot takes its first pose), reset, sense, after_step
        step:      before_step, (physics), sense, after_step
        restore:   release_models, update_models
        close:     detach; and attach again, if a closed batch is used

    Observations and rewards are computed after `after_step`. Whatever a component must remember belongs in
    its `fields`, so that a snapshot holds it.
    """

    fields: Mapping[str, Field] = {}
    """What it adds to the state record."""
    info_fields: tuple[str, ...] = ()
    """The scalar fields that go into `info`."""
    terms = ExtraTerms()
    action_names: tuple[str, ...] = ()
    """The actions that it adds after the joints'."""
    scene_name: str | None = None
    """The name of the scene that `build_model` adds, if any, on level ground. Stored snapshots hold it."""

    def check_robot(self, robot: Robot) -> None:
        """Raise an `InputError` if this robot cannot do the task."""

    def build_model(self, robot: Robot) -> mujoco.MjModel | None:
        """A new model of the robot in this component's scene, or None. A task can have only one scene."""
        return None

    def attach(self, context: Context, physics: Physics) -> None:
        """Set up for one simulation."""

    def detach(self) -> None:
        """Drop the views of the physics' arrays that `attach` took, which keep its threads alive."""

    def release_models(self, env_mask: Array) -> None:
        """Undo any change to these envs' models that domain randomization must not build on."""

    def before_reset(self, env_mask: Array) -> None:
        """Change these envs' models for a new episode. Their physical state is cleared after this."""

    def reset(self, env_mask: Array) -> None:
        """Place the scene's objects in these envs, whose robot is now in its first pose."""

    def before_step(self, actions: Array, env_mask: Array) -> None:
        """Act before the physics steps. `actions` is unclipped, and includes this component's own."""

    def sense(self, env_mask: Array, elapsed: float) -> None:
        """Add to what was read from MuJoCo, before the balance quantities are computed from it."""

    def after_step(self, env_mask: Array, elapsed: float) -> None:
        """Update the task from the new state. `elapsed` is the step's duration in s, or 0 after a reset."""

    def update_models(self, env_mask: Array) -> None:
        """Make these envs' models agree with their states, before their physical state is set."""
