"""Tying a PPO model's weights, so that what it learns on one side it knows on the other.

Hidden units come in pairs that change places in the mirror, and each layer commutes with that. The model
stays an ordinary `MlpPolicy`, and costs no more to train.
"""

import functools
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.running_mean_std import RunningMeanStd

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.mirror import Reflection, reflections
from ipgym.policies.interface import robot_simulation_of


def enforce_symmetry(model: Any) -> None:
    """Make the weights and their gradients symmetric. Adam treats each weight alone, so they stay so."""
    normalised, policy = model.get_vec_normalize_env(), model.policy
    observation, action = reflections(robot_simulation_of(normalised))
    normalised.obs_rms = _TwoSidedStatistics(observation)
    _tie_layers([*policy.mlp_extractor.policy_net, policy.action_net], observation, action)
    _tie_layers([*policy.mlp_extractor.value_net, policy.value_net], observation, _paired(1))
    _tie(policy.log_std, Reflection(action.order, np.abs(action.signs)))


class _TwoSidedStatistics(RunningMeanStd):
    """Counts each observation's image too, so that normalising commutes with the mirror."""

    def __init__(self, reflection: Reflection) -> None:
        super().__init__(shape=reflection.order.shape)
        self._reflection = reflection

    def update(self, arr: Array) -> None:
        super().update(np.concatenate([arr, self._reflection(arr)]))


def _tie_layers(modules: list[torch.nn.Module], inputs: Reflection, last: Reflection) -> None:
    *hidden, final = (module for module in modules if isinstance(module, torch.nn.Linear))
    if any(layer.out_features % 2 for layer in hidden):
        raise InputError("--mirror needs an even number of units in each layer of net_arch")
    for layer, outputs in [*((layer, _paired(layer.out_features)) for layer in hidden), (final, last)]:
        order = outputs.order[:, None] * len(inputs.order) + inputs.order
        _tie(layer.weight, Reflection(order.ravel(), np.outer(outputs.signs, inputs.signs).ravel()))
        _tie(layer.bias, outputs)
        inputs = outputs


def _paired(size: int) -> Reflection:
    return Reflection(np.arange(size)[::-1].copy(), np.ones(size, np.float32))


def _tie(parameter: torch.Tensor, reflection: Reflection) -> None:
    """The first of each two tied entries keeps its initial value, so the layer keeps its scale."""
    order, signs = reflection
    values = parameter.detach().numpy().reshape(-1)
    values[:] = np.where(np.arange(len(order)) < order, values, reflection(values))
    values[:] = (values + reflection(values)) / 2
    parameter.register_hook(functools.partial(_symmetric_part, torch.tensor(order), torch.tensor(signs)))


def _symmetric_part(order: torch.Tensor, signs: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
    return (gradient + (gradient.reshape(-1).index_select(0, order) * signs).view(gradient.shape)) / 2
