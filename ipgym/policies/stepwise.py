"""What the controllers of the reduced models share: a step's action follows from one observation."""

import abc
from typing import Any

import numpy as np

from ipgym.core.errors import check_array
from ipgym.core.records import Array
from ipgym.policies.interface import simulation_of
from ipgym.policies.protocol import as_batch


class Stepwise(abc.ABC):
    """Of the env, it keeps only the nominal model and the layout of the observation."""

    def __init__(self, env: Any) -> None:
        sim = simulation_of(env)
        self.model, self._terms = sim.model, sim.observation_terms
        self._width = sim.observations.shape[1]

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        batch = as_batch(observation, self._width)
        obs = check_array("the observation", batch, batch.shape)
        actions = self.control({name: obs[:, place] for name, place in self._terms.items()})
        actions = actions.clip(-1, 1).astype(np.float32)
        return (actions if np.ndim(observation) == 2 else actions[0]), None

    @abc.abstractmethod
    def control(self, obs: dict[str, Array]) -> Array:
        """Each term, and the result, has a row for each env."""
