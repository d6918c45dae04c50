"""The actor and the critic of an `MlpPolicy`, with forward and backward passes that stay in the CPU's cache.

On networks this small, autograd spends as long on biases, activations and memory traffic as on the matrix
products. Here a batch is taken a block of rows at a time, and each activation is one pass over the block.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from stable_baselines3 import PPO
from torch import Tensor, nn

from ipgym.core.kernel import kernel
from ipgym.core.records import Array
from ipgym.policies.sb3 import actor_modules

_BLOCK_ROWS = 512  # A layer of 128 units then has 256 KiB of activations.
_SATURATED = -18.0  # Below this, the ELU is -1 in float32.
_HALVINGS, _SERIES_TERMS = 4, 5

LossGradient = Callable[[Array, Array], None]
"""Takes the indices of some samples and their outputs, and overwrites the outputs with a loss's gradient."""


class EluNetwork:
    """A multi-layer perceptron with ELU activations, on the parameters of a policy's own layers.

    Attributes:
        parameters: The weights, and then the biases.
        hidden_weights: The weights of all layers but the last.
    """

    def __init__(self, modules: list[nn.Module]) -> None:
        assert all(isinstance(module, nn.Linear | nn.ELU) for module in modules)
        layers = [module for module in modules if isinstance(module, nn.Linear)]
        weights, biases = [layer.weight for layer in layers], [layer.bias for layer in layers]
        self.parameters: list[Tensor] = [*weights, *biases]
        self.hidden_weights: list[Tensor] = [*weights[:-1]]
        self._weights = [weight.detach() for weight in weights]
        self._transposed = [weight.T for weight in self._weights]
        self._biases = [bias.detach().numpy() for bias in biases]

    def __call__(self, inputs: Array) -> Array:
        """A row of outputs for each row of inputs."""
        return np.concatenate([self._activations(block)[-1].numpy() for block in _blocks(inputs)])

    def backward(self, inputs: Array, samples: Array, loss_gradient: LossGradient) -> list[Tensor]:
        """The gradient of a loss on the rows `samples` of `inputs`, for each of `parameters`."""
        of_weights = [torch.zeros_like(weight) for weight in self._weights]
        of_biases = [np.zeros_like(bias) for bias in self._biases]
        for block in _blocks(samples):
            *activations, gradient = self._activations(inputs.take(block, axis=0))
            loss_gradient(block, gradient.numpy())
            of_biases[-1] += gradient.numpy().sum(axis=0)
            for layer in reversed(range(len(activations))):
                of_weights[layer].addmm_(gradient.T, activations[layer])
                if layer:
                    gradient = torch.mm(gradient, self._weights[layer])
                    _backward_through_elu(gradient.numpy(), activations[layer].numpy(), of_biases[layer - 1])
        return [*of_weights, *map(torch.from_numpy, of_biases)]

    def _activations(self, inputs: Array) -> list[Tensor]:
        """The inputs, and the outputs of each layer."""
        activations = [torch.from_numpy(inputs)]
        for layer, bias in enumerate(self._biases):
            activations.append(torch.mm(activations[-1], self._transposed[layer]))
            _add_bias(activations[-1].numpy(), bias, layer < len(self.hidden_weights))
        return activations


def actor_and_critic(model: PPO) -> tuple[EluNetwork, EluNetwork]:
    """The two networks, from a normalised observation to the mean action and to the value."""
    policy = model.policy
    return EluNetwork(actor_modules(policy)), EluNetwork([*policy.mlp_extractor.value_net, policy.value_net])


def _blocks(rows: Array) -> Iterator[Array]:
    return (rows[start : start + _BLOCK_ROWS] for start in range(0, len(rows), _BLOCK_ROWS))


@kernel(inline=True, nogil=True)
def _add_bias(values: Array, bias: Array, applies_elu: bool) -> None:
    for row in range(len(values)):
        for unit in range(len(bias)):
            value = values[row, unit] + bias[unit]
            values[row, unit] = _expm1(value) if applies_elu and value < 0 else value


@kernel(inline=True)
def _expm1(value: np.float32) -> np.float32:
    """`exp(value) - 1` for a negative float32, in arithmetic that the compiler can vectorise.

    It sums Taylor's series for a small share of the value, and doubles that by `m(2x) = m(x) * (m(x) + 2)`.
    """
    small = max(value, np.float32(_SATURATED)) * np.float32(0.5**_HALVINGS)
    result = np.float32(0)
    for term in range(_SERIES_TERMS, 0, -1):
        result = (result + np.float32(1)) * (small * np.float32(1 / term))
    for _ in range(_HALVINGS):
        result *= result + np.float32(2)
    return result


@kernel(inline=True, nogil=True)
def _backward_through_elu(gradient: Array, outputs: Array, bias_gradient: Array) -> None:
    """Multiply by the ELU's slope, which is `min(output, 0) + 1`, and add each row to the bias's gradient."""
    for row in range(len(gradient)):
        for unit in range(len(bias_gradient)):
            gradient[row, unit] *= min(outputs[row, unit], np.float32(0)) + np.float32(1)
            bias_gradient[unit] += gradient[row, unit]
