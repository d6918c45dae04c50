"""The learner: a Stable-Baselines3 model, its envs, and the rest of the state of a training run."""

import functools
from typing import Any, NotRequired, TypedDict, cast

import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.vec_env import VecNormalize

from ipgym.core.errors import InputError
from ipgym.learning.curriculum import PushCurriculum
from ipgym.learning.divergence import running_moments
from ipgym.learning.ppo.model import RecipePPO, UpdateRules
from ipgym.learning.recipes import model_arguments, with_optional_keys
from ipgym.learning.restarts import EarlyRestarts
from ipgym.learning.settings import Settings
from ipgym.learning.symmetry import enforce_symmetry
from ipgym.learning.teacher_envs import TeacherView, teacher_options
from ipgym.learning.vec_env import BatchVecEnv, make_sb3_vec_env
from ipgym.policies.guidance import with_reference_reward, with_residual
from ipgym.policies.interface import robot_simulation_of, simulation_of
from ipgym.policies.network import Network, Normaliser
from ipgym.policies.run_folder import Run
from ipgym.policies.sb3 import actor_modules
from ipgym.policies.source import resolve_policy


class Checkpoint(TypedDict):
    """The content of `checkpoint.pt`: nothing but tensors, numbers, text, lists and dicts.

    Attributes:
        steps: The env steps taken so far.
        parameters: The state dicts of the networks and their optimisers.
        log_entropy_weight: SAC's learned entropy coefficient, as a logarithm.
        statistics: The "mean", "var" and "count" of each of the `running_moments` of `VecNormalize`.
        push_scale: The curriculum's.
        curve: The learning curve: each `TrainingProgress` so far, without its total.
        walks_after: The steps after which `WalkingProbe` first saw the policy walk.
        kl_scale: As in `UpdateRules`; 1 if it is missing.
    """

    steps: int
    parameters: dict[str, Any]
    log_entropy_weight: torch.Tensor | None
    statistics: list[dict[str, Any]]
    push_scale: float
    curve: list[dict[str, float]]
    walks_after: int | None
    kl_scale: NotRequired[float]


class Learner:
    """An untrained model in its envs, built as a `Run` describes.

    Attributes:
        base_env: The `VecEnv` beneath the guidance wrappers and the normalisation.
        vec_normalize: The outermost wrapper, which the model steps.
        sim: The simulation inside both.
        teacher: The source of the policy to clone, with `--imitate`.
        is_teacher: Whether this is the run's privileged teacher, whose actor sees the critic's observations.
        teacher_steps: The env steps in which such a teacher is trained first; 0 if there is none.
        curriculum: With `--curriculum`, the callback that scales the pushes.
        frozen_actor_steps: The env steps before PPO first changes the actor: a teacher's, cloning, a warm-up.
        rules: How PPO updates its actor. SAC ignores them.
        curve: As in `Checkpoint`.
        walks_after: As in `Checkpoint`.
    """

    def __init__(self, run: Run, threads: int, is_teacher: bool = False) -> None:
        settings, recipe = Settings.parse(run.settings), with_optional_keys(run.recipe)
        self.run, self.settings, self._recipe, self.is_teacher = run, settings, recipe, is_teacher
        options = teacher_options(run) if is_teacher else run.env_options
        venv = make_sb3_vec_env(run.env, recipe["envs"], num_threads=threads, **options)
        adapter = cast(BatchVecEnv, venv.unwrapped)
        adapter.has_only_final_infos = not settings.reference  # That reward term is logged from every info.
        if restarting := int(recipe["restart_share"] * venv.num_envs):
            venv = EarlyRestarts(venv, adapter.batch, restarting)
        self.base_env, self.sim = venv, simulation_of(venv)
        if recipe["heading_memory"]:
            robot_simulation_of(venv).forget_heading(recipe["heading_memory"])
        if settings.reference:
            venv = with_reference_reward(venv, settings.reference, recipe["reference_weight"])
        if run.residual:
            venv = with_residual(venv, run.load_baseline(self.base_env))
        self.vec_normalize = VecNormalize(
            TeacherView(venv) if is_teacher else venv, gamma=recipe["model"]["gamma"]
        )
        self.teacher = resolve_policy(settings.imitate) if settings.imitate else None
        self.teacher_steps = 0 if is_teacher else recipe["teacher_steps"]
        cloning_steps = recipe["cloning_steps"] if self.teacher or self.teacher_steps else 0
        self.frozen_actor_steps = (
            0 if is_teacher else self.teacher_steps + cloning_steps + recipe["warm_up_steps"]
        )
        self.rules = UpdateRules(
            recipe["actor_rate"],
            recipe["desired_kl"],
            recipe["orthogonal_steps"],
            1.0 if is_teacher else recipe["final_noise"],
            self.frozen_actor_steps,
            self.sim.thread_pool,
        )
        self.model = self._new_model()
        self.curriculum = self.new_curriculum() if settings.curriculum else None
        self.curve: list[dict[str, float]] = []
        self.walks_after: int | None = None

    def _new_model(self) -> RecipePPO | SAC:
        algo, arguments = self.settings.algo, model_arguments(self.run.recipe, self.run.env_options)
        algorithm: Any = functools.partial(RecipePPO, rules=self.rules) if algo == "ppo" else SAC
        try:
            model = algorithm(env=self.vec_normalize, seed=self.settings.seed, **arguments)
        except (AssertionError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{algo.upper()} refuses the recipe's model: {error}") from None
        if self.settings.mirror:
            enforce_symmetry(model, self.vec_normalize, self.is_teacher)
        if self.run.residual:
            for parameter in actor_modules(model.policy)[-1].parameters():
                torch.nn.init.zeros_(parameter)  # So the first policy is the baseline itself.
        return model

    def new_curriculum(self) -> PushCurriculum:
        """A push curriculum for these envs, which must hold a full robot."""
        sim, recipe = robot_simulation_of(self.base_env), self._recipe
        return PushCurriculum(sim, recipe["fall_share"], recipe["push_step"])

    def network(self) -> Network:
        """A copy of the actor and its normalisation as they are now, in plain arrays."""
        policy: Any = self.model.policy
        layers = [module for module in actor_modules(policy) if isinstance(module, torch.nn.Linear)]
        weights = [layer.weight.detach().numpy().T.copy() for layer in layers]
        biases = [layer.bias.detach().numpy().copy() for layer in layers]
        # A description's bounds may differ by joint and by side. Its env then applies the narrower ones.
        action_limit = float(np.abs([policy.action_space.low, policy.action_space.high]).max())
        is_squashed = isinstance(self.model, SAC)
        return Network(Normaliser.of(self.vec_normalize), weights, biases, is_squashed, action_limit)

    def checkpoint(self) -> Checkpoint:
        """All that `restore` needs. It shares its tensors with the model."""
        return {
            "steps": self.model.num_timesteps,
            "parameters": self.model.get_parameters(),
            "log_entropy_weight": getattr(self.model, "log_ent_coef", None),
            "statistics": [
                {name: np.asarray(getattr(moments, name)).tolist() for name in ("mean", "var", "count")}
                for _, moments in running_moments(self.vec_normalize)
            ],
            "push_scale": self.curriculum.scale if self.curriculum else 1.0,
            "curve": self.curve,
            "walks_after": self.walks_after,
            "kl_scale": self.rules.kl_scale,
        }

    def warm_start(self, checkpoint: Checkpoint) -> None:
        """Load a checkpoint's weights, optimiser, normalisation and push scale, but not its progress."""
        model: Any = self.model
        model.set_parameters(checkpoint["parameters"])
        if checkpoint["log_entropy_weight"] is not None:
            model.log_ent_coef.data = checkpoint["log_entropy_weight"].data
        for (_, moments), saved in zip(
            running_moments(self.vec_normalize), checkpoint["statistics"], strict=True
        ):
            moments.mean, moments.var = np.array(saved["mean"]), np.array(saved["var"])
            moments.count = saved["count"]
        if self.curriculum:
            self.curriculum.set_scale(checkpoint["push_scale"])

    def take_over_from(self, teacher: "Learner") -> None:
        """Take over all of a privileged teacher but its actor: critic, noise, pushes, steps and curve."""
        checkpoint, own = teacher.checkpoint(), self.checkpoint()
        weights = checkpoint["parameters"]["policy"]
        shared = {
            name: values for name, values in weights.items() if "value_net" in name or name == "log_std"
        }
        own["parameters"]["policy"] |= shared
        statistics = [own["statistics"][0], *checkpoint["statistics"][1:]]
        self.restore(checkpoint | {"parameters": own["parameters"], "statistics": statistics})
        self.rules.kl_scale, self.walks_after = own["kl_scale"], None

    def restore(self, checkpoint: Checkpoint) -> None:
        """Load all of a checkpoint, to resume its run."""
        self.warm_start(checkpoint)
        self.model.num_timesteps, self.rules.kl_scale = checkpoint["steps"], checkpoint.get("kl_scale", 1.0)
        self.curve, self.walks_after = checkpoint["curve"], checkpoint["walks_after"]
