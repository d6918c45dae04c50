"""Policy sources: the kinds of thing that a user can give as a policy.

`resolve_policy` works out the kind once. Other code then asks the result for the robots that it can drive,
the env options that it needs and whether it takes a batch, and calls its `load`. To support a new kind of
policy, add a subclass of `PolicySource` and a case to `resolve_policy`.
"""

import abc
import functools
import os
import shlex
from collections.abc import Callable, Mapping
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ipgym.bodies.choice import choose_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, unknown_name_error
from ipgym.core.files import read_toml
from ipgym.core.imports import import_function
from ipgym.core.records import Array
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.description.reading import is_policy_description, read_description
from ipgym.envs.registration import ENVS, kind_of
from ipgym.policies import registry
from ipgym.policies.described import load_described
from ipgym.policies.interface import AnyEnv, is_ipgym_env, robot_simulation_of, simulation_of, spaces_of
from ipgym.policies.networks import is_torch_file
from ipgym.policies.parameters import ParameterFile, read_parameters
from ipgym.policies.protocol import FunctionPolicy, Normalize, Policy
from ipgym.policies.run_folder import METADATA, MODEL, Run, load_run

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm

PolicyLike: TypeAlias = (
    "str | os.PathLike[str] | Policy | Callable[[Array], Array] | PolicyDescription | PolicySource"
)
"""Anything that `load_policy` takes as its source."""

_NETWORK_SUFFIXES = (".onnx", ".pt", ".pth", ".jit")


class TrainingEnv(NamedTuple):
    """The env in which a policy was trained.

    Attributes:
        robot_kind: Such as "biped", or the kind of a reduced model.
        robot_description: The robot's size, in words.
        env_options: The options that the env was made with.
        build_robot: Builds the robot, or gives None for a reduced model. It may read the robot's file, so
            call it only if you need to.
        env_id: Known for a run folder, and not for a model in memory.
    """

    robot_kind: str
    robot_description: str
    env_options: Mapping[str, Any]
    build_robot: Callable[[], Robot | None]
    env_id: str | None = None


class PolicySource(abc.ABC):
    """A policy that is not yet bound to an env.

    Attributes:
        given: What the user gave.
        text: The same, if it was a name or a path. Results store it, to load the policy again.
        name: Its default name in tables and figures.
        is_builtin_format: Whether it is a name, a run folder, a parameter file, or a policy description that
            runs no code. These know their own interface, and loading them neither imports nor unpickles
            anything of the user's.
        is_baseline: Whether it is one of our scripted controllers, by its name or its parameter file.
        is_batched: Whether it is known to take a batch, and to clear its own memory at a reset. Any other
            policy is copied for each episode and probed: see `PolicyInstances`.
    """

    is_builtin_format = False
    is_baseline = False
    is_batched = False

    def __init__(self, given: Any) -> None:
        self.given = given
        self.text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
        self.name = default_name(given)

    @property
    def training(self) -> TrainingEnv | None:
        """The env in which it was trained, if that is known."""
        return None

    @property
    def robot_kinds(self) -> list[str]:
        """The kinds of robot that it can drive. The list is empty if that is not known."""
        return [training.robot_kind] if (training := self.training) else []

    @abc.abstractmethod
    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        """Make the policy for an env, or raise `InputError` if it does not fit. See `load_policy`."""


class ObjectSource(PolicySource):
    """An object with `predict`, or a function from one observation to one action."""

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        if isinstance(self.given, type):
            raise InputError(f"give an instance of {self.name}, or name it as 'module:{self.name}'")
        if isinstance(self.given, Policy):
            return self.given
        if callable(self.given):
            return FunctionPolicy(self.given, spaces_of(env)[0].shape)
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
        if self.given != registry.PRETRAINED:
            return registry.load_named(self.given, env)
        kind = robot_simulation_of(env).kind
        folder = Path(str(resources.files("ipgym.baselines")), registry.PRETRAINED, kind)
        if not folder.is_dir():
            raise InputError(f"there is no {self.name} policy for the {kind}: try coros")
        return load_run(Run.load(folder), folder, env, self.name)


class FactorySource(PolicySource):
    """A function named as "module:factory" or "file.py:factory". Each `load` imports and calls it."""

    text: str

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        policy = import_function(self.text)(env)
        if policy is None or isinstance(policy, str):
            raise InputError(f"the factory {self.text} must return a policy; it returned {policy!r}")
        return resolve_policy(policy).load(env, normalize)


class UnknownSource(PolicySource):
    """Text that names no policy, file or factory. Loading it says what is valid."""

    text: str

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        if os.sep in self.text or self.text.endswith((".zip", ".toml", *_NETWORK_SUFFIXES)):
            raise InputError(f"there is no run folder or file {self.text}")
        choices = [*registry.NAMED, "a run folder", "a .zip or .toml file", "module:factory"]
        raise unknown_name_error("policy", self.text, choices)


class FileSource(PolicySource):
    """A file or folder that exists, at `path`. Each known format is a subclass, and any other is refused."""

    is_batched = True

    def __init__(self, given: Any, path: Path) -> None:
        super().__init__(given)
        self.path = path

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        raise InputError(
            f"{self.path} is not a policy: give a run folder, an SB3 .zip, a baseline's .toml or a policy "
            "description"
        )


class NetworkSource(FileSource):
    """A bare ONNX or TorchScript file, which is refused: it does not say what its numbers mean."""

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        raise InputError(
            f"{self.path} is not a policy on its own: a network needs a description of its observations, "
            f"joints and gains. Draft one with `ipgym inspect {shlex.quote(str(self.path))} "
            "--robot SCENE.xml --out policy.toml`, and give that"
        )


class RobotFileSource(FileSource):
    """A robot's description, which is refused: it was mistaken for a policy's."""

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        raise InputError(
            f"{self.path} is not a policy: it describes a robot, so give it as --robot (robot=). To describe "
            "a policy, draft a file from its network with `ipgym inspect NETWORK`"
        )


class DescriptionSource(FileSource):
    """A policy description: a network from elsewhere, with its observations, actions and gains.

    It states no `robot_kinds`, since the scene that it names may be missing and overruled.
    """

    def __init__(self, given: str | os.PathLike[str] | PolicyDescription, path: Path) -> None:
        super().__init__(given, path)
        self.name = path.stem

    @functools.cached_property
    def description(self) -> PolicyDescription:
        return read_description(self.given if isinstance(self.given, PolicyDescription) else self.path)

    @property
    def runs_code(self) -> bool:
        """Whether using it runs code that came with it: a TorchScript network, or a term's function."""
        return bool(self.description.functions) or is_torch_file(self.description.network)

    @property
    def is_builtin_format(self) -> bool:  # type: ignore[override]
        return not self.runs_code

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        return load_described(self.description, env)


class ZipSource(FileSource):
    """A saved Stable-Baselines3 model. Loading it runs the code that is pickled in it."""

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        from ipgym.policies.sb3 import load_zip  # torch takes a second to import

        return load_zip(self.path, env, normalize)


class ParameterSource(FileSource):
    """A baseline's parameter file, such as `ipgym tune` writes."""

    is_builtin_format = is_baseline = True

    @functools.cached_property
    def file(self) -> ParameterFile:
        return read_parameters(self.path)

    @property
    def robot_kinds(self) -> list[str]:
        file = self.file
        return [file.body] if file.body else registry.robot_kinds_of(file.baseline, file.values)

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        self.file.require_body(robot_simulation_of(env).kind, self.path)
        return registry.load_baseline(self.file.baseline, env, self.file.values)


class RunSource(FileSource):
    """A run folder from `ipgym train`, or the `model.zip` in one. Either way, `folder` is the run's."""

    def __init__(self, given: str | os.PathLike[str], path: Path) -> None:
        super().__init__(given, path)
        self.is_builtin_format = path.is_dir()
        self.folder = path if path.is_dir() else path.parent

    @functools.cached_property
    def run(self) -> Run:
        return Run.load(self.folder)

    @property
    def training(self) -> TrainingEnv:
        run, kind = self.run, kind_of(self.run.env)

        def build_robot() -> Robot | None:
            return choose_robot(kind, run.env_options.get("robot")) if run.env in ENVS else None

        return TrainingEnv(kind, run.interface.body, run.env_options, build_robot, run.env)

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        if self.path == self.folder:
            return load_run(self.run, self.folder, env, f"the run {self.folder}")
        self.run.interface.check_env(env, str(self.path))
        return self.run.with_baseline(ZipSource(self.given, self.path).load(env, normalize), env)


def _toml_source(given: str | os.PathLike[str], path: Path) -> FileSource:
    """The source for a TOML file, by its keys. One that cannot be read says why when it is first needed."""
    try:
        content = read_toml(path)
    except InputError:
        content = {}
    if is_policy_description(content):
        return DescriptionSource(given, path)
    return (RobotFileSource if "legs" in content else ParameterSource)(given, path)


_SOURCE_BY_SUFFIX: dict[str, Callable[[Any, Path], FileSource]] = {
    ".toml": _toml_source,
    ".zip": ZipSource,
    **dict.fromkeys(_NETWORK_SUFFIXES, NetworkSource),
}


def resolve_policy(given: PolicyLike) -> PolicySource:
    """Find what kind of policy this is. It runs no code, and a file is checked only when it is first needed.

    A built-in name wins over a folder of that name, unless it is given as a `Path`. A zip may be named
    without its suffix, as Stable-Baselines3 allows. What is no policy at all is refused by `load`.
    """
    if isinstance(given, PolicySource):
        return given
    if isinstance(given, PolicyDescription):
        return DescriptionSource(given, given.path)
    if not isinstance(given, str | os.PathLike):
        is_model = hasattr(type(given), "get_vec_normalize_env")  # `isinstance` would have to import torch.
        return ModelSource(given) if is_model else ObjectSource(given)
    text, path = os.fspath(given), _existing_path(given)
    if registry.is_named(text) and (isinstance(given, str) or path is None):
        return NamedSource(text)
    if path is None:
        return FactorySource(given) if ":" in text else UnknownSource(given)
    if path.is_dir() or (path.name == MODEL and path.with_name(METADATA).is_file()):
        return RunSource(given, path)
    return _SOURCE_BY_SUFFIX.get(path.suffix.lower(), FileSource)(given, path)


def default_name(given: object) -> str:
    """What to call a policy or a function that was given no name."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given).rstrip("/")
    return getattr(given, "__name__", type(given).__name__).strip("<>")


def _existing_path(given: str | os.PathLike[str]) -> Path | None:
    """The path itself if it exists, else the path with ".zip" added if that does."""
    candidates = (path := Path(given).expanduser(), Path(f"{path}.zip")) if given else ()
    # Unlike `Path.exists`, this does not raise for a name that is too long.
    return next(filter(os.path.exists, candidates), None)
