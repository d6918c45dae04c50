"""`PolicySource`: what every kind of policy states before it is loaded."""

import abc
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from ipgym.bodies.robot import Robot
from ipgym.core.records import Array
from ipgym.envs.description.format import PolicyDescription
from ipgym.policies.interface import AnyEnv
from ipgym.policies.protocol import Normalize, Policy

PolicyLike: TypeAlias = (
    "str | os.PathLike[str] | Policy | Callable[[Array], Array] | PolicyDescription | PolicySource"
)
"""Anything that `load_policy` takes as its source."""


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


def default_name(given: object) -> str:
    """What to call a policy or a function that was given no name."""
    if isinstance(given, str | os.PathLike):
        return os.fspath(given).rstrip("/")
    return getattr(given, "__name__", type(given).__name__).strip("<>")
