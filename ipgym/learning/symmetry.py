"""Left-right symmetry by weight tying, so that what a PPO model learns on one side it knows on the other.

Hidden units come in pairs that change places under the reflection, and each layer is equivariant: reflecting
its input reflects its output. The model stays an ordinary `MlpPolicy`, and costs no more to train.
"""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.mirror import Reflection, critic_reflection, reflections
from ipgym.envs.observation_groups import CRITIC, POLICY
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.sb3 import actor_modules


def enforce_symmetry(model: PPO, vec_normalize: VecNormalize, is_teacher: bool = False) -> None:
    """Make the actor, the critic, the exploration noise and the observation statistics symmetric.

    Both the weights and their gradients are tied. Adam treats each weight alone, so they stay tied. The
    actor of a privileged teacher sees the critic's observations.
    """
    policy = model.policy
    observation, action = reflections(sim := robot_simulation_of(vec_normalize))
    privileged = critic_reflection(sim)
    observation = privileged if privileged and is_teacher else observation
    statistics: Any = _TwoSidedStatistics(observation)
    if privileged:
        statistics = {POLICY: statistics, CRITIC: _TwoSidedStatistics(privileged)}
    vec_normalize.obs_rms = statistics
    _tie_layers(actor_modules(policy), observation, action)
    _tie_layers(
        [*policy.mlp_extractor.value_net, policy.value_net], privileged or observation, _swap_pairs(1)
    )
    _tie(policy.log_std, Reflection(action.order, np.abs(action.signs)))


class _TwoSidedStatistics(RunningMeanStd):
    """Running statistics that count each observation's mirror image too, so that normalising is symmetric.

    The `vecnormalize.pkl` of a mirrored run names this class by its path.
    """

    def __init__(self, reflection: Reflection) -> None:
        super().__init__(shape=reflection.order.shape)
        self._reflection = reflection

    def update(self, arr: Array) -> None:
        super().update(np.concatenate([arr, self._reflection(arr)]))


def _tie_layers(modules: list[torch.nn.Module], inputs: Reflection, final_outputs: Reflection) -> None:
    """Make an MLP equivariant, given how its input and its output are reflected."""
    layers = [module for module in modules if isinstance(module, torch.nn.Linear)]
    if any(layer.out_features % 2 for layer in layers[:-1]):
        raise InputError("--mirror needs an even number of units in each layer of net_arch")
    for layer in layers:
        outputs = final_outputs if layer is layers[-1] else _swap_pairs(layer.out_features)
        order = outputs.order[:, None] * len(inputs.order) + inputs.order  # in the flattened weight matrix
        _tie(layer.weight, Reflection(order.ravel(), np.outer(outputs.signs, inputs.signs).ravel()))
        _tie(layer.bias, outputs)
        inputs = outputs


def _swap_pairs(size: int) -> Reflection:
    """The reflection of a hidden layer: the first unit changes places with the last, and so on inwards."""
    return Reflection(np.arange(size)[::-1].copy(), np.ones(size, np.float32))


def _tie(parameter: torch.Tensor, reflection: Reflection) -> None:
    """Make a parameter equal to its own reflection, and likewise each of its gradients.

    The first of each two tied entries keeps its initial value, so that the layer keeps its scale.
    """
    values = parameter.detach().numpy().reshape(-1)
    values[:] = np.where(np.arange(len(values)) < reflection.order, values, reflection(values))
    values[:] = (values + reflection(values)) / 2  # This zeroes any entry that is minus its own image.
    order, signs = torch.tensor(reflection.order), torch.tensor(reflection.signs)

    def symmetric_part(gradient: torch.Tensor) -> torch.Tensor:
        return (gradient + (gradient.reshape(-1).index_select(0, order) * signs).view(gradient.shape)) / 2

    parameter.register_hook(symmetric_part)
