"""The policies that are files or folders: run folders, zips, parameter files and descriptions."""

import functools
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ipgym.bodies.choice import choose_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.files import read_toml
from ipgym.envs.description.format import NETWORK_SUFFIXES, PolicyDescription
from ipgym.envs.description.reading import is_policy_description, read_description
from ipgym.envs.registration import ENVS, kind_of
from ipgym.policies import registry
from ipgym.policies.described import load_described
from ipgym.policies.interface import AnyEnv, robot_simulation_of
from ipgym.policies.networks import is_torch_file
from ipgym.policies.parameters import ParameterFile, read_parameters
from ipgym.policies.protocol import Normalize, Policy
from ipgym.policies.run_folder import METADATA, MODEL, NORMALISATION, Run, load_run
from ipgym.policies.source.base import PolicySource, TrainingEnv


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
            if description := run.description:
                from ipgym.envs.description.robot import described_robot  # Deferred: SciPy is slow to import.

                return described_robot(description, run.env_options.get("robot"))
            return choose_robot(kind, run.env_options.get("robot")) if run.env in ENVS else None

        return TrainingEnv(kind, run.interface.body, run.env_options, build_robot, run.env)

    def load(self, env: AnyEnv, normalize: Normalize = None) -> Policy:
        if self.path == self.folder:
            return load_run(
                self.run,
                self.folder,
                env,
                self.name if registry.is_named(self.given) else f"the run {self.folder}",
            )
        self.run.check_env(env, str(self.path))
        from ipgym.policies.sb3 import load_zip  # torch takes a second to import

        return self.run.with_baseline(load_zip(self.path, env, normalize, NORMALISATION), env)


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
    **dict.fromkeys(NETWORK_SUFFIXES, NetworkSource),
}


def file_source(given: str | os.PathLike[str], path: Path) -> FileSource:
    """The source for a file or folder that exists at `path`."""
    if path.is_dir() or (path.name == MODEL and path.with_name(METADATA).is_file()):
        return RunSource(given, path)
    return _SOURCE_BY_SUFFIX.get(path.suffix.lower(), FileSource)(given, path)
