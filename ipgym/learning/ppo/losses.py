"""PPO's losses on one minibatch, with their gradients in closed form. The tests compare them with SB3's."""

import math
from typing import NamedTuple

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array


class Rollout(NamedTuple):
    """Samples from SB3's rollout buffer, with one row for each step of each env."""

    observations: Array
    actions: Array
    log_probs: Array
    values: Array
    advantages: Array
    returns: Array
    critic_observations: Array  # the same as `observations`, unless the critic is privileged


class _Constants(NamedTuple):
    """Of one minibatch: the Gaussian's log normaliser, what normalises the advantages, and the clip range."""

    normaliser: float
    advantage_shift: float
    advantage_scale: float
    clip: float


_LOSS, _KL, _CLIPPED = range(3)  # the sums that the actor's loss keeps


def log_probability(actions: Array, means: Array, log_std: Array) -> Array:
    """The log density of each row of actions under a diagonal Gaussian."""
    return -0.5 * np.square((actions - means) * np.exp(-log_std)).sum(axis=-1) - _log_normaliser(log_std)


def _log_normaliser(log_std: Array) -> float:
    return float(log_std.sum()) + len(log_std) * math.log(2 * math.pi) / 2


class ActorLoss:
    """The clipped surrogate loss minus the entropy bonus. Call it on each block of the minibatch's samples.

    Args:
        rollout: All the samples.
        minibatch: The indices of those that the loss is a mean over.
        log_std: The policy's.
        clip: SB3's `clip_range`.
        entropy_weight: SB3's `ent_coef`.
        normalises: SB3's `normalize_advantage`.

    Attributes:
        log_std_gradient: The gradient for `log_std`, once every block has been given.
    """

    def __init__(
        self,
        rollout: Rollout,
        minibatch: Array,
        log_std: Array,
        clip: float,
        entropy_weight: float,
        normalises: bool,
    ) -> None:
        shift, spread = 0.0, 1.0
        if normalises and len(advantages := rollout.advantages[minibatch]) > 1:
            shift, spread = float(advantages.mean()), float(advantages.std(ddof=1)) + 1e-8
        self._rollout, self._size = rollout, len(minibatch)
        with np.errstate(over="ignore"):  # The update then stops, and says that training diverged.
            self._inverse_std, normaliser = np.exp(-log_std), _log_normaliser(log_std)
        self._constants = _Constants(normaliser, shift, 1 / (spread * self._size), float(clip))
        self._entropy, self._sums = normaliser + len(log_std) / 2, np.zeros(3)
        self.log_std_gradient = np.full(len(log_std), -float(entropy_weight))

    def __call__(self, samples: Array, means: Array) -> None:
        """Overwrite the mean actions of these samples with the loss's gradient."""
        _surrogate_gradient(
            self._rollout,
            samples,
            means,
            self._inverse_std,
            self._constants,
            self.log_std_gradient,
            self._sums,
        )

    def logs(self) -> dict[str, float]:
        """The loss and its diagnostics, under SB3's names."""
        surrogate, kl, clipped = self._sums.tolist()
        return {
            "policy_gradient_loss": surrogate,
            "entropy_loss": -self._entropy,
            "approx_kl": kl / self._size,
            "clip_fraction": clipped / self._size,
        }


@kernel(inline=True, nogil=True)
def _surrogate_gradient(
    rollout: Rollout,
    samples: Array,
    means: Array,
    inverse_std: Array,
    constants: _Constants,
    log_std_gradient: Array,
    sums: Array,
) -> None:
    """It adds to `sums` the loss, the KL divergence's estimate, and the count of ratios outside the clip."""
    normaliser, advantage_shift, advantage_scale, clip = constants
    for row, sample in enumerate(samples):
        scores, log_ratio = means[row], -normaliser - rollout.log_probs[sample]  # standard scores
        for joint in range(len(scores)):
            scores[joint] = (rollout.actions[sample, joint] - scores[joint]) * inverse_std[joint]
            log_ratio -= scores[joint] ** 2 / 2
        ratio, advantage = np.exp(log_ratio), (rollout.advantages[sample] - advantage_shift) * advantage_scale
        gain, clipped_gain = advantage * ratio, advantage * min(max(ratio, 1 - clip), 1 + clip)
        slope = 0.0 if clipped_gain < gain else -gain  # of the loss, against the log probability
        sums[_LOSS] -= min(gain, clipped_gain)
        sums[_KL] += ratio - 1 - log_ratio
        sums[_CLIPPED] += abs(ratio - 1) > clip
        for joint in range(len(scores)):
            log_std_gradient[joint] += slope * (scores[joint] ** 2 - 1)
            means[row, joint] = slope * scores[joint] * inverse_std[joint]


class CriticLoss:
    """The squared error of the values. Call it on each block of the minibatch's samples.

    Args:
        rollout: All the samples.
        size: The number that the loss is a mean over.
        clip: SB3's `clip_range_vf`, or infinity.
        weight: SB3's `vf_coef`.
    """

    def __init__(self, rollout: Rollout, size: int, clip: float, weight: float) -> None:
        self._rollout, self._size, self._clip, self._weight = rollout, size, float(clip), weight
        self._sum = 0.0

    def __call__(self, samples: Array, values: Array) -> None:
        """Overwrite the values of these samples with the loss's gradient."""
        self._sum += _value_gradient(self._rollout, samples, values, self._clip, self._weight / self._size)

    def logs(self) -> dict[str, float]:
        """The loss, under SB3's name."""
        return {"value_loss": self._sum / self._size}


@kernel(inline=True, nogil=True)
def _value_gradient(rollout: Rollout, samples: Array, values: Array, clip: float, scale: float) -> float:
    """It returns the sum of the squared errors."""
    total = 0.0
    for row, sample in enumerate(samples):
        change = values[row, 0] - rollout.values[sample]
        is_clipped = abs(change) > clip
        error = rollout.values[sample] + (np.sign(change) * clip if is_clipped else change)
        error -= rollout.returns[sample]
        total += error**2
        values[row, 0] = 0.0 if is_clipped else 2 * scale * error
    return total
