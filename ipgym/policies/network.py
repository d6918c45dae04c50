"""A trained MLP as plain arrays (`policy.npz`). It runs without torch, and loads without unpickling."""

import dataclasses
import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.files import ARCHIVE_ERRORS, atomic_path
from ipgym.core.kernel import kernel
from ipgym.core.records import Array
from ipgym.envs.observation_groups import policy_group
from ipgym.policies.protocol import as_batch


@dataclasses.dataclass(frozen=True, eq=False)
class Normaliser:
    """Observation normalisation with fixed statistics: what `VecNormalize` does once it stops updating.

    Attributes:
        mean: Of each element of the observation.
        deviation: The standard deviation of each.
        clip: The largest magnitude of a normalised value.
    """

    mean: Array
    deviation: Array
    clip: float

    @classmethod
    def of(cls, vec_normalize: Any) -> "Normaliser":
        """A copy of a Stable-Baselines3 `VecNormalize`'s present statistics, without a critic's."""
        moments = policy_group(vec_normalize.obs_rms)
        return cls(moments.mean.copy(), np.sqrt(moments.var + vec_normalize.epsilon), vec_normalize.clip_obs)

    def __call__(self, observation: Array) -> Array:
        return np.clip((observation - self.mean) / self.deviation, -self.clip, self.clip).astype(np.float32)


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """A run folder's policy: normalisation, then dense layers with ELU between them.

    Attributes:
        normaliser: Applied to the observation first.
        weights: Each layer's, of shape (inputs, outputs).
        biases: Each layer's, of shape (outputs,).
        is_squashed: Whether the action is bounded by tanh, as in SAC, or by clipping, as in PPO.
        action_limit: The largest magnitude of an action.
    """

    normaliser: Normaliser
    weights: list[Array]
    biases: list[Array]
    is_squashed: bool
    action_limit: float

    @property
    def sizes(self) -> tuple[int, int]:
        """The lengths of the observation and of the action."""
        return len(self.weights[0]), len(self.biases[-1])

    def predict(
        self, observation: Array, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        """See `Policy.predict`. Only the observation is used: the action is always the deterministic one."""
        observation = policy_group(observation)
        values = self.normaliser(as_batch(observation, len(self.weights[0])))
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True), 1):
            values = _dense_layer(values, weight, bias, layer < len(self.weights))
        limit = self.action_limit
        actions = limit * np.tanh(values) if self.is_squashed else np.clip(values, -limit, limit)
        return (actions if np.ndim(observation) == 2 else actions[0]), None

    def save(self, path: Path) -> None:
        """Write the arrays to a file, which is replaced whole or not at all.

        Args:
            path: The `.npz` file.
        """
        arrays = dataclasses.asdict(self.normaliser)
        arrays |= {"is_squashed": self.is_squashed, "action_limit": self.action_limit}
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weight_{layer}": weight, f"bias_{layer}": bias}
        with atomic_path(path) as draft:
            np.savez(draft, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Network":
        """Read what `save` wrote.

        Args:
            path: The `.npz` file.

        Returns:
            The network.

        Raises:
            InputError: If the file is missing or damaged.
        """
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                layers = range(sum(name.startswith("weight_") for name in arrays))
                normaliser = Normaliser(arrays["mean"], arrays["deviation"], float(arrays["clip"]))
                weights = [np.ascontiguousarray(arrays[f"weight_{layer}"], np.float32) for layer in layers]
                biases = [np.ascontiguousarray(arrays[f"bias_{layer}"], np.float32) for layer in layers]
                is_squashed, action_limit = bool(arrays["is_squashed"]), float(arrays["action_limit"])
        except ARCHIVE_ERRORS as error:
            raise InputError(f"{path} is missing or damaged: {error}") from None
        sizes = [normaliser.mean.size, *(bias.size for bias in biases)]
        if not layers or [weight.shape for weight in weights] != list(itertools.pairwise(sizes)):
            raise InputError(f"{path} is damaged: its layers do not fit together")
        return cls(normaliser, weights, biases, is_squashed, action_limit)


@kernel
def _dense_layer(inputs: Array, weight: Array, bias: Array, is_hidden: bool) -> Array:
    """`inputs @ weight + bias`, followed by ELU in a hidden layer.

    Unlike BLAS, these loops give an env the same bits in any batch, and leave no threads spinning.
    """
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    for env in range(len(inputs)):
        out = outputs[env]
        for j in range(len(out)):
            out[j] = bias[j]
        for k in range(len(weight)):
            value, weight_row = inputs[env, k], weight[k]
            for j in range(len(out)):
                out[j] += value * weight_row[j]
        if is_hidden:
            for j in range(len(out)):
                out[j] = out[j] if out[j] > 0 else math.exp(out[j]) - 1
    return outputs
