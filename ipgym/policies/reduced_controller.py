"""The base class of the reduced models' controllers."""

import abc
from typing import Any, cast

import numpy as np

from ipgym.core.errors import check_array
from ipgym.core.records import Array
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.policies.interface import AnyEnv, simulation_of
from ipgym.policies.protocol import as_batch


class ReducedController(abc.ABC):
    """A controller with no memory: the action for a whole footstep follows from one observation.

    Of the env, it keeps only the nominal model and the layout of the observation.
    """

    def __init__(self, env: AnyEnv) -> None:
        sim = cast(ReducedSimulation, simulation_of(env))
        self.model, self._terms = sim.model, sim.observation_terms
        self._width = sim.observations.shape[1]

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        batch = as_batch(observation, self._width)
        obs = check_array("the observation", batch, batch.shape)
        actions = self.control({name: obs[:, columns] for name, columns in self._terms.items()})
        actions = actions.clip(-1, 1).astype(np.float32)
        return (actions if np.ndim(observation) == 2 else actions[0]), None

    @abc.abstractmethod
    def control(self, obs: dict[str, Array]) -> Array:
        """The actions, of shape (envs, actions), from each observation term, of shape (envs, size)."""
