"""Cloning a policy into a PPO model by DAgger (Ross, Gordon and Bagnell, 2011)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ipgym.core.records import Array
from ipgym.policies.protocol import Policy

_ROUNDS = 12
_TEACHER_ROUNDS = 3  # Over these the teacher hands the bodies to the student.
_BATCH = 512
_RATES = (2e-3, 3e-4)  # in the first round, and at the end of the last
_VIEWS = 24  # How many samples are shown in all, for each that is gathered.
_NOISE = 0.02  # of the action range: so that the student cannot just repeat its last action


def clone(model: Any, teacher: Policy, steps: int, after_step: Callable[[Array, list[dict]], None]) -> None:
    """Take `steps` steps, label each state with the teacher's action, and fit the actor to all of them.

    The teacher sees every step, whoever acts, so one with a memory follows the student's motion.
    """
    venv, random = model.get_vec_normalize_env(), np.random.default_rng(model.seed)
    actor = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
    optimiser = torch.optim.Adam(actor.parameters(), fused=True)
    length = -(-steps // (_ROUNDS * venv.num_envs))
    updates = -(-_VIEWS * length * venv.num_envs // _BATCH)
    ends = np.geomspace(*_RATES, _ROUNDS + 1)
    rates = np.geomspace(ends[:-1], ends[1:], updates, axis=1)
    seen, labels = [], []
    observations, starts, memory = venv.reset(), np.ones(venv.num_envs, bool), None
    for number in range(_ROUNDS):
        is_taught = random.random((venv.num_envs, 1)) >= number / _TEACHER_ROUNDS
        for _ in range(length):
            seen.append(venv.get_original_obs())
            label, memory = teacher.predict(seen[-1], memory, starts, True)
            labels.append(label.astype(np.float32))
            with torch.no_grad():
                actions = np.where(is_taught, label, actor(torch.as_tensor(observations)).numpy())
            observations, _, starts, infos = venv.step(actions + random.normal(0, _NOISE, actions.shape))
            model.num_timesteps += venv.num_envs
            after_step(starts, infos)
        inputs, goals = venv.normalize_obs(np.concatenate(seen)), np.concatenate(labels)
        _fit(actor, optimiser, torch.as_tensor(inputs), torch.as_tensor(goals), rates[number])


def _fit(actor: Any, optimiser: Any, inputs: torch.Tensor, goals: torch.Tensor, rates: Array) -> None:
    """Huber's loss heeds little the wild actions of a teacher that is already falling."""
    for rate in rates:
        optimiser.param_groups[0]["lr"] = float(rate)
        rows = torch.randint(len(inputs), (_BATCH,))
        optimiser.zero_grad()
        torch.nn.functional.smooth_l1_loss(actor(inputs[rows]), goals[rows], beta=_NOISE).backward()
        optimiser.step()
