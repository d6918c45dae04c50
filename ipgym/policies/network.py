"""A trained network as plain arrays. It runs without torch, and loads without unpickling."""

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
from ipgym.policies.protocol import as_batch


@dataclasses.dataclass(frozen=True, eq=False)
class Normaliser:
    """What `VecNormalize` does to observations, frozen."""

    mean: Array
    deviation: Array
    clip: float

    @classmethod
    def of(cls, vec_normalize: Any) -> "Normaliser":
        statistics = vec_normalize.obs_rms
        return cls(
            statistics.mean.copy(), np.sqrt(statistics.var + vec_normalize.epsilon), vec_normalize.clip_obs
        )

    def __call__(self, observation: Array) -> Array:
        return np.clip((observation - self.mean) / self.deviation, -self.clip, self.clip).astype(np.float32)


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with ELU between them. The action is always the deterministic one."""

    normaliser: Normaliser
    weights: list[Array]
    """Each of shape (inputs, outputs)."""
    biases: list[Array]
    is_squashed: bool
    """Whether tanh bounds the action, as in SAC, or clipping, as in PPO."""
    action_limit: float

    @property
    def sizes(self) -> tuple[int, int]:
        """Of the observation and of the action."""
        return len(self.weights[0]), len(self.biases[-1])

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        values = self.normaliser(as_batch(observation, len(self.weights[0])))
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True), 1):
            values = _dense(values, weight, bias, layer < len(self.weights))
        limit = self.action_limit
        actions = limit * np.tanh(values) if self.is_squashed else np.clip(values, -limit, limit)
        return (actions if np.ndim(observation) == 2 else actions[0]), None

    def save(self, path: Path) -> None:
        arrays = dataclasses.asdict(self.normaliser)
        arrays |= {"is_squashed": self.is_squashed, "action_limit": self.action_limit}
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weight_{layer}": weight, f"bias_{layer}": bias}
        with atomic_path(path) as draft:
            np.savez(draft, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Network":
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                layers = range(sum(name.startswith("weight_") for name in arrays))
                network = cls(
                    Normaliser(arrays["mean"], arrays["deviation"], float(arrays["clip"])),
                    [np.ascontiguousarray(arrays[f"weight_{layer}"], np.float32) for layer in layers],
                    [np.ascontiguousarray(arrays[f"bias_{layer}"], np.float32) for layer in layers],
                    bool(arrays["is_squashed"]),
                    float(arrays["action_limit"]),
                )
        except ARCHIVE_ERRORS as error:
            raise InputError(f"{path} is missing or damaged: {error}") from None
        sizes = [network.normaliser.mean.size, *(bias.size for bias in network.biases)]
        if not layers or [weight.shape for weight in network.weights] != list(itertools.pairwise(sizes)):
            raise InputError(f"{path} is damaged: its layers do not fit together")
        return network


@kernel
def _dense(inputs: Array, weight: Array, bias: Array, is_hidden: bool) -> Array:
    """Unlike BLAS, this gives a row the same bits in any batch, and leaves no threads spinning."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    for row in range(len(inputs)):
        out = outputs[row]
        for j in range(len(out)):
            out[j] = bias[j]
        for k in range(len(weight)):
            value, line = inputs[row, k], weight[k]
            for j in range(len(out)):
                out[j] += value * line[j]
        if is_hidden:
            for j in range(len(out)):
                out[j] = out[j] if out[j] > 0 else math.exp(out[j]) - 1
    return outputs
