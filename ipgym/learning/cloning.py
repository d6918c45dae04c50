"""Behaviour cloning into a PPO model's actor, by DAgger (Ross, Gordon and Bagnell, 2011)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.observation_groups import critic_group, policy_group
from ipgym.envs.registration import make_batch
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.learning.learner import Learner
from ipgym.learning.progress import ProgressLogger
from ipgym.policies.interface import AnyEnv, simulation_of
from ipgym.policies.network import Normaliser
from ipgym.policies.protocol import Policy
from ipgym.policies.run_folder import Run
from ipgym.policies.sb3 import actor_modules
from ipgym.policies.source import PolicySource

_ROUNDS = 12
_HANDOVER_ROUNDS = 3  # Over these, the share of envs that the teacher drives falls from 1 to 0.
_BATCH_SIZE = 512
_LEARNING_RATES = (2e-3, 3e-4)  # at the start of the first round, and at the end of the last
_REPLAY_RATIO = 24  # samples trained on, for each one gathered
_ACTION_NOISE = 0.02  # a standard deviation; without it the student could just repeat its last action


class Teacher(NamedTuple):
    """The policy to clone, and the function that picks what it sees from an observation."""

    policy: Policy
    group: Callable[[Any], Array] = policy_group

    @classmethod
    def load(cls, source: PolicySource, run: Run, envs: AnyEnv) -> "Teacher":
        """A policy as the teacher. One that cannot act on the student's observations is given the critic's.

        So a proprioceptive student can learn from a baseline, or from a network that saw privileged terms.
        """
        try:
            return cls(source.load(envs))
        except InputError:
            if (privileged := run.env_options.get("critic_observations")) is None or run.description:
                raise
        options = run.env_options | {"observations": privileged, "history": 1, "critic_observations": None}
        return cls(source.load(make_batch(run.env, simulation_of(envs).num_envs, **options)), critic_group)

    def predict(self, observations: Any, state: Any, episode_starts: Array) -> tuple[Array, Any]:
        """The actions for a batch's raw observations, and the next state."""
        return self.policy.predict(self.group(observations), state, episode_starts, True)


def clone(learner: Learner, teacher: Teacher, logger: ProgressLogger) -> None:
    """Take the run's cloning steps in rounds, label each with the teacher's action, and fit the actor to all.

    The teacher sees every step, whoever acts, so that one with a memory follows the student's motion. This
    is no plain `rollout`: two policies act on different views of envs that reset themselves.

    The robots are pushed whatever the task: a clone learns to recover only from what it has seen.

    Args:
        learner: Its envs are stepped, its actor is trained and its step count advances.
        teacher: Acts on raw observations, for the whole batch.
        logger: Is shown each step.
    """
    sim, curriculum = learner.sim, learner.curriculum
    if not curriculum and isinstance(sim, RobotSimulation):
        curriculum = learner.new_curriculum()
    venv: Any = learner.vec_normalize
    model, random = learner.model, np.random.default_rng(learner.model.seed)
    actor = nn.Sequential(*actor_modules(model.policy))
    optimiser = torch.optim.Adam(actor.parameters(), fused=True)
    steps = min(learner.run.recipe["cloning_steps"], learner.run.steps)
    steps_per_round = math.ceil(steps / (_ROUNDS * venv.num_envs))
    updates_per_round = math.ceil(_REPLAY_RATIO * steps_per_round * venv.num_envs / _BATCH_SIZE)
    round_rates = np.geomspace(*_LEARNING_RATES, _ROUNDS + 1)
    learning_rates = np.geomspace(round_rates[:-1], round_rates[1:], updates_per_round, axis=1)
    raw_observations, labels = [], []
    observations, episode_starts, teacher_state = venv.reset(), np.ones(venv.num_envs, bool), None
    for round_index in range(_ROUNDS):
        teacher_acts = random.random((venv.num_envs, 1)) >= round_index / _HANDOVER_ROUNDS
        for _ in range(steps_per_round):
            raw_observations.append(policy_group(raw := venv.get_original_obs()))
            label, teacher_state = teacher.predict(raw, teacher_state, episode_starts)
            labels.append(label.astype(np.float32))
            with torch.no_grad():
                actions = np.where(
                    teacher_acts, label, actor(torch.as_tensor(policy_group(observations))).numpy()
                )
            noise = random.normal(0, _ACTION_NOISE, actions.shape)
            observations, _, episode_starts, infos = venv.step(actions + noise)
            model.num_timesteps += venv.num_envs
            if curriculum:
                curriculum.update(episode_starts, infos)
            logger.update(episode_starts, infos)
        inputs = torch.as_tensor(Normaliser.of(venv)(np.concatenate(raw_observations)))
        _fit(actor, optimiser, inputs, torch.as_tensor(np.concatenate(labels)), learning_rates[round_index])
    if not learner.curriculum and isinstance(sim, RobotSimulation):
        sim.scale_pushes(None)  # Back to the task's own pushes.


def _fit(actor: nn.Module, adam: torch.optim.Adam, inputs: Tensor, labels: Tensor, rates: Array) -> None:
    """Take one gradient step on a random minibatch at each of these learning rates.

    The Huber loss gives little weight to the wild actions of a teacher that is already falling.
    """
    for rate in rates:
        adam.param_groups[0]["lr"] = float(rate)
        batch = torch.randint(len(inputs), (_BATCH_SIZE,))
        adam.zero_grad()
        nn.functional.smooth_l1_loss(actor(inputs[batch]), labels[batch], beta=_ACTION_NOISE).backward()
        adam.step()
