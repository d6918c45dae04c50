"""What every scripted controller shares: it is a policy, with parameters and a memory for each env."""

import abc
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ipgym.core.errors import InputError, check_array, check_names
from ipgym.core.records import Array, record_type
from ipgym.policies.fit import require_legs
from ipgym.policies.interface import require_unchanged, robot_simulation_of
from ipgym.policies.parameters import Parameter, scale_to
from ipgym.policies.protocol import as_batch
from ipgym.policies.registry import shipped_parameters


class Scripted(abc.ABC):
    """Of the env, it keeps only the nominal robot, the action rate and the layout of the observation."""

    name: ClassVar[str]
    objective: ClassVar[str]
    """The module that says what `ipgym tune` looks for."""
    needs: ClassVar[tuple[str, ...]]
    """The observation terms that it reads."""
    table: Mapping[str, Parameter]
    further_table: ClassVar[Mapping[str, Parameter]] = {}
    """The parameters of a layer over the controller, whichever gait that has."""
    memory_type: ClassVar[np.dtype]
    """What it remembers of an episode. This is all zero at the first step."""
    speed_range: tuple[float, float]
    """The forward commands for which it is tuned, in m/s. It takes any other as the nearest of these."""
    can_stand: ClassVar[bool]
    """Whether it stops stepping for a command of zero."""
    needs_stock_joints: ClassVar[bool] = False
    """Whether it is written for the order and the signs of a built-in body's joints."""

    def __init__(self, env: Any, parameters: Mapping[str, float] | None = None, gait: str = "") -> None:
        """`parameters` replace some or all of those of the gait's TOML file. "" is the usual gait."""
        sim = robot_simulation_of(env)
        require_unchanged(env, self.name)
        terms = sim.observation_terms
        if missing := [name for name in ("first_step", *self.needs) if name not in terms]:
            raise InputError(f"{self.name} needs observation terms that this env lacks: {', '.join(missing)}")
        if sim.options.control != "position":
            raise InputError(f"{self.name} needs control='position', not {sim.options.control!r}")
        require_legs(sim.robot, self.name, self.needs_stock_joints)
        self.table = {**self.further_table, **self.table}
        check_names(f"parameter of {self.name}", parameters or {}, self.table)
        for name, value in (parameters or {}).items():
            if self.table[name].is_duration and value <= 0:
                raise InputError(f"the parameter {name} of {self.name} must be more than 0 s; got {value:g}")

        self.robot, self.dt, self.gait = sim.robot, sim.dt, gait
        self._further = len(sim.action_names) - len(self.robot.joint_names)
        self._width = sim.observations.shape[1]
        self._first_step = terms["first_step"].start
        self._sources = np.concatenate([np.arange(self._width)[terms[name]] for name in self.needs])
        self._seen_type = record_type({name: (terms[name].stop - terms[name].start,) for name in self.needs})
        self.memory = np.zeros(0, self.memory_type)
        values = self.shipped() | dict(parameters or {})
        self.parameters = {name: values[name] for name in self.table}
        self.use(np.array([list(self.parameters.values())]))

    def shipped(self) -> dict[str, float]:
        return shipped_parameters(self.name, self.robot.kind, self.gait)

    def use(self, values: Array) -> None:
        """Run on these values, in the order of `table`: one row for all envs, or a row for each."""
        self._tuning = scale_to(self.robot, self.table, values)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        """Each row's memory is kept here and cleared by `first_step`, so `state` may be dropped."""
        batch = as_batch(observation, self._width)
        obs = check_array("the observation", batch.take(self._sources, 1), (len(batch), len(self._sources)))
        if len(self.memory) != len(batch):
            self.memory = np.zeros(len(batch), self.memory_type)
        if (is_new := batch[:, self._first_step] > 0.5).any():  # Even an empty write to records is slow.
            self.memory[is_new] = 0
        targets = np.empty((len(batch), len(self.robot.joint_names)))
        self.control(obs.view(self._seen_type).ravel(), self.memory, self._tuning, targets)
        actions = self.actions_for(targets)
        return (actions if np.ndim(observation) == 2 else actions[0]), None

    def actions_for(self, targets: Array) -> Array:
        """Any action beyond the joints', such as a grasp, is 0."""
        actions = self.robot.to_action(targets)
        return np.pad(actions, [(0, 0), (0, self._further)]) if self._further else actions

    @abc.abstractmethod
    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        """Write each row's joint targets. `all_params` has one record for all rows, or one for each."""
