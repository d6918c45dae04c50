"""`resolve_policy`, and the policies that are not files: objects, names and factories."""

import os
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from ipgym.core.errors import InputError, check_function, check_names, exit_as_error, unknown_name_error
from ipgym.core.imports import import_function
from ipgym.core.paths import expand_user
from ipgym.envs.description.format import NETWORK_SUFFIXES, PolicyDescription
from ipgym.policies import registry
from ipgym.policies.described import DescribedPolicy
from ipgym.policies.interface import AnyEnv, is_ipgym_env, robot_simulation_of, simulation_of, spaces_of
from ipgym.policies.protocol import FunctionPolicy, Normalize, Policy
from ipgym.policies.run_folder import Run, load_run
from ipgym.policies.source.base import PolicyLike, PolicySource, TrainingEnv
from ipgym.policies.source.files import DescriptionSource, RunSource, file_source

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm


class ObjectSource(PolicySource):
    """An object with `predict`, or a function from one observation to one action."""

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        if isinstance(self.given, type):
            raise InputError(f"give an instance of {self.name}, or name it as 'module:{self.name}'")
        if isinstance(self.given, Policy):
            return self.given
        if callable(self.given):
            check_function(f"the policy {self.name}", self.given, "observation")
            has_groups = is_ipgym_env(env) and simulation_of(env).critic_observations is not None
            return FunctionPolicy(self.given, spaces_of(env)[0].shape, has_groups)
        raise InputError(
            f"a policy is a name, a path, a function or an object with predict(); got {self.given!r}"
        )


class ModelSource(PolicySource):
    """A Stable-Baselines3 model in memory."""

    given: "BaseAlgorithm"
    is_batched = True

    @property
    def training(self) -> TrainingEnv | None:
        if (env := self.given.get_env()) is None or not is_ipgym_env(env):
            return None
        sim = simulation_of(env)
        return TrainingEnv(sim.kind, sim.robot_description, vars(sim.options), lambda: sim.robot)

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        from ipgym.policies.sb3 import load_model  # torch takes a second to import

        return load_model(self.given, env, normalize)


class NamedSource(PolicySource):
    """A name in the registry: a baseline, "pretrained" or "hold"."""

    given: str
    is_builtin_format = is_batched = True

    def __init__(self, given: str) -> None:
        super().__init__(given)
        self.is_baseline = given.partition(":")[0] in registry.BASELINES

    @property
    def robot_kinds(self) -> list[str]:
        return registry.robot_kinds_of(self.given)

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        parts = self.given.split(":")
        if parts[0] != registry.PRETRAINED:
            return registry.load_named(self.given, env)
        check_names("policy", [self.given], [name for name in registry.NAMED if name.startswith(parts[0])])
        kind = robot_simulation_of(env).kind
        folder = _pretrained_folder(self.given) / kind
        if not folder.is_dir():
            raise InputError(f"there is no {self.name} policy for the {kind}: try pretrained:joystick")
        return load_run(Run.load(folder), folder, env, self.name)


def _pretrained_folder(name: str) -> Path:
    return Path(str(resources.files("ipgym.baselines")), *name.split(":"))


class FactorySource(PolicySource):
    """A function named as "module:factory" or "file.py:factory". Each `load` imports and calls it."""

    text: str

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        return self.call(env).load(env, normalize)

    def call(self, env: AnyEnv) -> PolicySource:
        """Call the factory, and find what kind of policy it returns."""
        factory = import_function(self.text)
        check_function(f"the factory {self.text}", factory, "env")
        with exit_as_error(f"the factory {self.text}"):
            policy = factory(env)
        if policy is None or isinstance(policy, str):
            raise InputError(f"the factory {self.text} must return a policy; it returned {policy!r}")
        return resolve_policy(policy)


class UnknownSource(PolicySource):
    """Text that names no policy, file or factory. Loading it says what is valid."""

    text: str

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        if os.sep in self.text or self.text.endswith((".zip", ".toml", *NETWORK_SUFFIXES)):
            raise InputError(f"there is no run folder or file {self.text}")
        choices = [*registry.NAMED, "a run folder", "a .zip or .toml file", "module:factory"]
        raise unknown_name_error("policy", self.text, choices)


def resolve_policy(given: PolicyLike) -> PolicySource:
    """Find what kind of policy this is. It runs no code, and a file is checked only when it is first needed.

    A built-in name wins over a folder of that name, unless it is given as a `Path`. A zip may be named
    without its suffix, as Stable-Baselines3 allows. What is no policy at all is refused by `load`.
    """
    if isinstance(given, PolicySource):
        return given
    if isinstance(given, DescribedPolicy) and given.description:
        given = given.description
    if isinstance(given, PolicyDescription):
        return DescriptionSource(given, given.path)
    if not isinstance(given, str | os.PathLike):
        is_model = hasattr(type(given), "get_vec_normalize_env")  # `isinstance` would have to import torch.
        return ModelSource(given) if is_model else ObjectSource(given)
    text, path = os.fspath(given), _existing_path(given)
    if registry.is_named(text) and (isinstance(given, str) or path is None):
        return (
            RunSource(text, _pretrained_folder(text)) if text == registry.PRETRAINED_G1 else NamedSource(text)
        )
    if path is None:
        return FactorySource(given) if ":" in text else UnknownSource(given)
    return file_source(given, path)


def _existing_path(given: str | os.PathLike[str]) -> Path | None:
    """The path itself if it exists, else the path with ".zip" added if that does."""
    candidates = (path := expand_user(given), Path(f"{path}.zip")) if given else ()
    # Unlike `Path.exists`, this does not raise for a name that is too long.
    return next(filter(os.path.exists, candidates), None)
