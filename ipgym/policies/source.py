"""Where a policy comes from. `resolve_policy` finds that out once, and all other code asks the result.

To support a new kind of policy, add a subclass of `PolicySource` and a case to `resolve_policy`.
"""

import functools
import os
from collections.abc import Callable, Mapping
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ipgym.bodies.choice import choose_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, unknown_name_error
from ipgym.core.imports import import_function
from ipgym.core.records import Array
from ipgym.envs.registration import ENVS, kind_of
from ipgym.policies.interface import is_ipgym, robot_simulation_of, simulation_of, spaces_of
from ipgym.policies.parameters import ParameterFile, read_parameters
from ipgym.policies.protocol import FunctionPolicy, Policy
from ipgym.policies.registry import NAMED, PRETRAINED, is_named, load_baseline, load_named, robot_kinds_of
from ipgym.policies.run_folder import DESCRIPTION, MODEL, Run, load_run

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.vec_env import VecNormalize

PolicyLike: TypeAlias = "str | os.PathLike[str] | Policy | Callable[[Array], Array] | PolicySource"
"""Anything that `load_policy` takes as its source."""
Normalize: TypeAlias = "VecNormalize | str | os.PathLike[str] | bool | None"
"""A Stable-Baselines3 model's observation statistics or their file; False for none, None to look for them."""


class Training(NamedTuple):
    """The env in which a policy was trained."""

    robot_kind: str
    robot_description: str
    env_options: Mapping[str, Any]
    build_robot: Callable[[], Robot | None]
    """It gives None for a reduced model. It may read the robot's file, so call it only if you need to."""
    env_id: str | None = None
    """A run folder knows this, and a live model does not."""


class PolicySource:
    """A policy that is not yet bound to an env. This base class is for an object or a function."""

    is_builtin_format = False
    """Whether it is a name, a run folder or a parameter file: these know their interface, and run no code."""
    is_batched = False
    """Whether it is known to take a batch and to keep no memory across episodes. Others must be probed."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self.text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
        """The name or path that was given, if it was one."""
        self.name = default_name(given)

    @property
    def training(self) -> Training | None:
        """Where it was trained, if that is known."""
        return None

    @property
    def robot_kinds(self) -> list[str]:
        """The kinds of robot that it can drive. The list is empty if that is not known."""
        return [self.training.robot_kind] if self.training else []

    def load(self, env: Any, normalize: Normalize = None) -> Policy:
        """The policy for an env, which is refused if it does not fit. See `load_policy`."""
        if isinstance(self.given, type):
            raise InputError(f"give an instance of {self.name}, or name it as 'module:{self.name}'")
        if isinstance(self.given, Policy):
            return self.given
        if callable(self.given):
            return FunctionPolicy(self.given, spaces_of(env)[0].shape)
        raise InputError(
            f"a policy is a name, a path, a function or an object with predict(); got {self.given!r}"
        )


class NamedSource(PolicySource):
    """A baseline, "pretrained" or "hold"."""

    is_builtin_format = is_batched = True

    @property
    def robot_kinds(self) -> list[str]:
        return robot_kinds_of(self.given)

    def load(self, env: Any, normalize: Normalize = None) -> Policy:
        if self.given != PRETRAINED:
            return load_named(self.given, env)
        kind = robot_simulation_of(env).kind
        if not (folder := Path(str(resources.files("ipgym.baselines"))) / PRETRAINED / kind).is_dir():
            raise InputError(f"there is no {PRETRAINED} policy for the {kind}: try coros")
        return load_run(Run.load(folder), folder, env, PRETRAINED)


class FactorySource(PolicySource):
    """Text such as "module:factory", or text that names nothing. Each `load` calls the factory anew."""

    def load(self, env: Any, normalize: Normalize = None) -> Policy:
        text = os.fspath(self.given)
        if ":" in text:
            made = import_function(text)(env)
            if made is None or isinstance(made, str):
                raise InputError(f"the factory {text} must return a policy; it returned {made!r}")
            return resolve_policy(made).load(env, normalize)
        if os.sep in text or text.endswith((".zip", ".toml")):
            raise InputError(f"there is no run folder or file {text}")
        choices = [*NAMED, "a run folder", "a .zip or .toml file", "module:factory"]
        raise unknown_name_error("policy", text, choices)


class FileSource(PolicySource):
    """A file or folder that exists. This base class is for a Stable-Baselines3 zip."""

    is_batched = True

    def __init__(self, given: str | os.PathLike[str], path: Path) -> None:
        super().__init__(given)
        self.path = path

    def load(self, env: Any, normalize: Normalize = None) -> Policy:
        if self.path.suffix.lower() != ".zip":
            raise InputError(
                f"{self.path} is not a policy: give a run folder, an SB3 .zip or a baseline's .toml"
            )
        from ipgym.policies.sb3 import from_zip  # torch takes a second to import

        return from_zip(self.path, env, normalize)


class ParameterSource(FileSource):
    """A baseline's parameter file, such as `ipgym tune` writes."""

    is_builtin_format = True

    @functools.cached_property
    def file(self) -> ParameterFile:
        return read_parameters(self.path)

    @property
    def robot_kinds(self) -> list[str]:
        return [self.file.body] if self.file.body else robot_kinds_of(self.file.baseline, self.file.values)

    def load(self, env: Any, normalize: Normalize = None) -> Policy:
        self.file.require_body(robot_simulation_of(env).kind, self.path)
        return load_baseline(self.file.baseline, env, self.file.values)


class RunSource(FileSource):
    """A run folder from `ipgym train`, or the `model.zip` in one."""

    def __init__(self, given: str | os.PathLike[str], path: Path) -> None:
        super().__init__(given, path)
        self.is_builtin_format = path.is_dir()
        self.folder = path if self.is_builtin_format else path.parent

    @functools.cached_property
    def run(self) -> Run:
        return Run.load(self.folder)

    @property
    def training(self) -> Training:
        run, kind = self.run, kind_of(self.run.env)

        def build_robot() -> Robot | None:
            return choose_robot(kind, run.env_options.get("robot")) if run.env in ENVS else None

        return Training(kind, run.interface.body, run.env_options, build_robot, run.env)

    def load(self, env: Any, normalize: Normalize = None) -> Policy:
        if self.is_builtin_format:
            return load_run(self.run, self.folder, env)
        self.run.interface.require(env, str(self.path))
        return self.run.policy(super().load(env, normalize), env)


class ModelSource(PolicySource):
    """A Stable-Baselines3 model in memory."""

    given: "BaseAlgorithm"
    is_batched = True

    @property
    def training(self) -> Training | None:
        if not is_ipgym(env := self.given.get_env()):
            return None
        sim = simulation_of(env)
        return Training(sim.kind, sim.robot_description, vars(sim.options), lambda: sim.robot)

    def load(self, env: Any, normalize: Normalize = None) -> Policy:
        from ipgym.policies.sb3 import from_model  # torch takes a second to import

        return from_model(self.given, env, normalize)


def resolve_policy(given: PolicyLike) -> PolicySource:
    """Find what kind of policy this is. A file is read when it is first needed, and no code is run."""
    if isinstance(given, PolicySource):
        return given
    if not isinstance(given, str | os.PathLike):
        is_model = hasattr(type(given), "get_vec_normalize_env")  # This spares importing torch.
        return ModelSource(given) if is_model else PolicySource(given)
    path = _existing_path(given)
    if is_named(given) or (path is None and is_named(os.fspath(given))):  # A name wins over a folder.
        return NamedSource(os.fspath(given))
    if path is None:
        return FactorySource(given)
    if path.is_dir() or (path.name == MODEL and path.with_name(DESCRIPTION).is_file()):
        return RunSource(given, path)
    return ParameterSource(given, path) if path.suffix.lower() == ".toml" else FileSource(given, path)


def default_name(given: object) -> str:
    """What to call a policy or a function that was given no name."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given).rstrip("/")
    return getattr(given, "__name__", type(given).__name__).strip("<>")


def _existing_path(given: str | os.PathLike[str]) -> Path | None:
    candidates = (path := Path(given).expanduser(), Path(f"{path}.zip")) if given else ()
    # Unlike `Path.exists`, this takes a name of any length.
    return next(filter(os.path.exists, candidates), None)
