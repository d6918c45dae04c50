"""Task components that users write, in plain NumPy."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_names, check_number
from ipgym.core.random import uniform
from ipgym.core.records import Array
from ipgym.envs.commands import check_robot_command
from ipgym.envs.tasks.component import Component
from ipgym.envs.terms.extra_terms import Context, ExtraTerms, TermFunction
from ipgym.simulation.physics import Physics
from ipgym.simulation.state import Field

_FIELD_TYPES = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}  # by NumPy's `dtype.kind`


class TaskBatch:
    """What a hook of a `TaskComponent` gets: the envs that are being reset or stepped, and only those.

    Its arrays have a row for each of those envs, even in a single env.

    Args:
        context: The simulation's arrays. The env makes a `TaskBatch`; you do not.
        fields: The fields of the hook's component.
        env_mask: The envs that the hook is called for.

    Attributes:
        robot: The nominal robot.
        dt: The duration of one action, in s.
    """

    def __init__(self, context: Context, fields: Mapping[str, Field], env_mask: Array) -> None:
        self._context, self._fields, self._envs = context, fields, np.flatnonzero(env_mask)
        self.robot, self.dt = context.robot, context.dt

    @property
    def state(self) -> np.recarray:
        """A read-only copy of the state as it is now, as terms get it: SI units, in the world frame."""
        state = self._context.public_states[self._envs].view(np.recarray)
        state.flags.writeable = False
        return state

    def uniform(self, low: float, high: float) -> Array:
        """Draw a random number for each env from that env's own stream, which seeds and snapshots cover.

        Args:
            low: The least value.
            high: The bound that the values stay under.

        Returns:
            An array with a value for each env.
        """
        low = check_number("low", low)
        high, streams = check_number("high", high, low), self._context.states["scene_stream"]
        return np.array([uniform(streams[env], low, high) for env in self._envs])

    def set(self, **values: ArrayLike) -> None:
        """Write fields of this component, or the task's velocity command.

        Args:
            **values: For each field, one value for all the envs, or a row for each. `command` is (forward
                m/s, leftward m/s, turn rad/s). One that the env's user has set overrules it.
        """
        check_names("field to set", values, [*self._fields, "command"])
        states, envs = self._context.states, self._envs
        for name, value in values.items():
            if name == "command":
                states["task_command"][envs] = check_robot_command(value, len(envs), self.robot)
                free = envs[~states["has_user_command"][envs]]
                states["command"][free] = states["task_command"][free]
                continue
            shape, dtype = states.dtype[name].shape, self._fields[name].dtype
            numbers = check_array(f"the field {name}", value, shape, (len(envs), *shape))
            if (numbers.astype(dtype) != numbers).any():
                raise InputError(
                    f"the field {name} holds {dtype.__name__}, as its first value does; got {value!r}. "
                    "For fractions, give it a first value such as 0.0"
                )
            states[name][envs] = numbers


Hook = Callable[[TaskBatch], None]


@dataclasses.dataclass(frozen=True, kw_only=True)
class TaskComponent:
    """A part of a `Task` of your own: what it remembers, how it updates that, and its terms.

    A hook is a function of a `TaskBatch`. It must keep all that it remembers in `fields`, and draw with the
    batch's `uniform`. Then seeds, snapshots and batches work as they do for the built-in tasks.

    Args:
        fields: New fields of the state, each with the value that it gets at every reset. That value sets the
            field's shape, and its type: bool, int or float.
        reset: The hook that starts an episode. It sees the robot in its first pose.
        before_step: The hook that runs before the physics steps. It sees the new action in `state.action`.
        after_step: The hook that runs after the physics steps, before observations and rewards are computed.
            It also runs right after `reset`, so that the first observation has its command.
        observations: New observation terms, each a function of the state. They follow a preset's terms.
        rewards: New reward terms, each a pair of a function of the state and a weight.
        info: The names of those of its scalar `fields` that go into `info`.

    Example:
        >>> import ipgym
        >>> def count_steps(batch):
        ...     batch.set(landings=batch.state.landings + batch.state.touchdown.sum(axis=1))
        >>> counter = ipgym.TaskComponent(fields={"landings": 0}, after_step=count_steps, info=["landings"])
        >>> task = ipgym.Task(components=[counter])
    """

    fields: Mapping[str, ArrayLike] = dataclasses.field(default_factory=dict)
    reset: Hook | None = None
    before_step: Hook | None = None
    after_step: Hook | None = None
    observations: Mapping[str, TermFunction] = dataclasses.field(default_factory=dict)
    rewards: Mapping[str, tuple[TermFunction, float]] = dataclasses.field(default_factory=dict)
    info: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("fields", "observations", "rewards"):
            given = getattr(self, name)
            if not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
                raise InputError(f"a task component's {name} must be a dict keyed by name; got {given!r}")
        for name in ("reset", "before_step", "after_step"):
            if not ((hook := getattr(self, name)) is None or callable(hook)):
                raise InputError(f"a task component's {name} must be a function of the batch; got {hook!r}")
        for name, term in self.rewards.items():
            if not (isinstance(term, tuple | list) and len(term) == 2):
                raise InputError(f"reward term {name!r} needs a weight: give (function, weight)")
            check_number(f"the weight of {name!r}", term[1])
        if not isinstance(self.info, list | tuple):
            raise InputError(f"a task component's info must be a list of its fields; got {self.info!r}")
        scalars = [name for name, value in self.fields.items() if not _field_for(name, value).shape]
        check_names("scalar field for info", self.info, scalars)


def _field_for(name: str, first_value: ArrayLike) -> Field:
    """The state field that can hold a user's value."""
    if not name.isidentifier() or hasattr(np.recarray, name) or name == "reward_terms":
        raise InputError(f"{name!r} cannot name a field: give a Python name that NumPy's arrays do not use")
    try:
        value = np.asarray(first_value)
    except ValueError:  # It is ragged.
        value = np.array(None)
    if value.dtype.kind not in _FIELD_TYPES or not value.size or not np.isfinite(value).all():
        raise InputError(f"the field {name} must start as finite numbers or booleans; got {first_value!r}")
    return Field(value.shape, "a user's field", _FIELD_TYPES[value.dtype.kind])


class CustomComponent(Component):
    """Runs a user's `TaskComponent` in a simulation."""

    def __init__(self, given: TaskComponent) -> None:
        self._given, self.info_fields = given, tuple(given.info)
        self.fields = {name: _field_for(name, value) for name, value in given.fields.items()}
        self.terms = ExtraTerms(user_observations=given.observations, user_rewards=given.rewards)

    def attach(self, context: Context, physics: Physics) -> None:
        self._context = context

    def reset(self, env_mask: Array) -> None:
        for name, value in self._given.fields.items():
            self._context.states[name][env_mask] = value

    def before_step(self, actions: Array, env_mask: Array) -> None:
        self._run(self._given.before_step, env_mask)

    def after_step(self, env_mask: Array, elapsed: float) -> None:
        if elapsed == 0:  # The user's hook runs only now, when the state shows the new episode.
            self._run(self._given.reset, env_mask)
        self._run(self._given.after_step, env_mask)

    def _run(self, hook: Hook | None, env_mask: Array) -> None:
        if hook and env_mask.any():
            hook(TaskBatch(self._context, self.fields, env_mask))
