"""A model in its envs, with all else that a run carries from step to step."""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import VecNormalize

from ipgym.core.errors import InputError
from ipgym.learning.actor_rate import slow_actor
from ipgym.learning.curriculum import Curriculum
from ipgym.learning.recipes import model_arguments
from ipgym.learning.settings import Settings
from ipgym.learning.symmetry import enforce_symmetry
from ipgym.learning.vec_env import make_sb3_vec_env
from ipgym.policies.guidance import with_reference_reward, with_residual
from ipgym.policies.interface import simulation_of
from ipgym.policies.loading import load_policy
from ipgym.policies.network import Network, Normaliser
from ipgym.policies.run_folder import Run

_ALGORITHMS: dict[str, Any] = {"ppo": PPO, "sac": SAC}


class Learner:
    def __init__(self, run: Run, threads: int) -> None:
        self.run, self.settings, recipe = run, Settings.parse(run.settings), run.recipe
        self.bare = venv = make_sb3_vec_env(run.env, recipe["envs"], num_threads=threads, **run.env_options)
        if self.settings.reference:
            venv = with_reference_reward(venv, self.settings.reference, recipe["reference_weight"])
        if run.residual:
            venv = with_residual(venv, run.baseline(self.bare))
        self.normalised = VecNormalize(venv, gamma=recipe["model"]["gamma"])
        self.model = self._new_model()
        self.sim = simulation_of(venv)
        self.curriculum = Curriculum(self.sim, recipe["fall_share"]) if self.settings.curriculum else None
        self.curve: list[dict[str, float]] = []
        """Each `Progress` so far."""
        self.walks_after: int | None = None

    def _new_model(self) -> Any:
        algorithm, seed = _ALGORITHMS[self.settings.algo], self.settings.seed
        try:
            model = algorithm(env=self.normalised, seed=seed, **model_arguments(self.run.recipe))
        except (AssertionError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{algorithm.__name__} refuses the recipe's model: {error}") from None
        if self.settings.mirror:
            enforce_symmetry(model)
        if algorithm is PPO:
            slow_actor(model, self.run.recipe["actor_rate"], self.actor_waits)
        if self.run.residual:
            for values in _actor_layers(model)[-1].parameters():
                torch.nn.init.zeros_(values)  # So the first policy is the baseline itself.
        return model

    @property
    def actor_waits(self) -> int:
        """The steps before PPO first moves the actor."""
        recipe = self.run.recipe
        return recipe["warm_up_steps"] + (recipe["cloning_steps"] if self.settings.imitate else 0)

    def teacher(self) -> Any:
        return load_policy(str(self.settings.imitate), self.bare)

    def network(self) -> Network:
        """The actor as it is now."""
        layers = _actor_layers(self.model)
        return Network(
            Normaliser.of(self.normalised),
            [layer.weight.detach().numpy().T.copy() for layer in layers],
            [layer.bias.detach().numpy().copy() for layer in layers],
            is_squashed=isinstance(self.model, SAC),
            action_limit=float(self.model.policy.action_space.high.max()),
        )

    def state(self) -> dict[str, Any]:
        """Nothing but tensors, numbers, text, lists and dicts."""
        model = self.model
        return {
            "steps": model.num_timesteps,
            "parameters": model.get_parameters(),
            "log_entropy_weight": getattr(model, "log_ent_coef", None),
            "statistics": [
                {name: np.asarray(getattr(moments, name)).tolist() for name in ("mean", "var", "count")}
                for moments in (self.normalised.obs_rms, self.normalised.ret_rms)
            ],
            "push_scale": self.curriculum.scale if self.curriculum else 1.0,
            "curve": self.curve,
            "walks_after": self.walks_after,
        }

    def warm_start(self, state: dict[str, Any]) -> None:
        """Take over what a run has learnt, but not its count of steps."""
        self.model.set_parameters(state["parameters"])
        if state["log_entropy_weight"] is not None:
            self.model.log_ent_coef.data = state["log_entropy_weight"].data
        statistics = (self.normalised.obs_rms, self.normalised.ret_rms)
        for moments, saved in zip(statistics, state["statistics"], strict=True):
            vars(moments).update(
                mean=np.array(saved["mean"]), var=np.array(saved["var"]), count=saved["count"]
            )
        if self.curriculum:
            self.curriculum.scale = state["push_scale"]
            self.sim.scale_pushes(self.curriculum.scale)

    def restore(self, state: dict[str, Any]) -> None:
        self.warm_start(state)
        self.model.num_timesteps = state["steps"]
        self.curve, self.walks_after = state["curve"], state["walks_after"]


def _actor_layers(model: Any) -> list[torch.nn.Linear]:
    if isinstance(model, SAC):
        modules = [*model.actor.latent_pi, model.actor.mu]
    else:
        modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    return [module for module in modules if isinstance(module, torch.nn.Linear)]
