"""A policy's interface to an env (observations, actions, control rate), and looking through wrappers."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import gymnasium as gym

from ipgym.core.errors import InputError
from ipgym.envs.mixins import EnvMixin
from ipgym.envs.registration import REDUCED_ID_BY_KIND, robot_kind_of
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.simulation import Simulation

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

AnyEnv: TypeAlias = "gym.Env | gym.vector.VectorEnv | VecEnv"
"""A single env, a vector env or a Stable-Baselines3 `VecEnv`, with or without wrappers."""
_OBSERVATION_WRAPPERS = (gym.ObservationWrapper, gym.vector.VectorObservationWrapper)
_ACTION_WRAPPERS = (gym.ActionWrapper, gym.vector.VectorActionWrapper)
_FRAME_SKIP_WRAPPERS = (gym.wrappers.MaxAndSkipObservation, gym.wrappers.RepeatAction)


@dataclasses.dataclass(frozen=True)
class Interface:
    """What a trained policy expects of an env. The fields are keys in `run.json` and in ONNX metadata.

    Attributes:
        terms: The size of each observation term, in order.
        joints: The name of each action, in order.
        control: What an action is: "position" for PD targets, or "torque".
        control_hz: Actions per second.
        body: The robot's size, in words. Another size only gives a warning, since how a policy copes with it
            is worth measuring.
    """

    terms: dict[str, int]
    joints: list[str]
    control: str
    control_hz: float
    body: str

    @classmethod
    def of(cls, env: AnyEnv) -> "Interface":
        """The interface of the ipgym env beneath any wrappers."""
        sim = simulation_of(env)
        terms = {name: span.stop - span.start for name, span in sim.observation_terms.items()}
        options = sim.options
        return cls(terms, list(sim.action_names), options.control, options.control_hz, sim.robot_description)

    @property
    def sizes(self) -> tuple[int, int]:
        """The lengths of the observation and of the action."""
        return sum(self.terms.values()), len(self.joints)

    def to_json(self) -> dict[str, Any]:
        """The fields, with `terms` as a list of pairs: their order matters, and a JSON object has none."""
        return vars(self) | {"terms": list(self.terms.items())}

    def check_env(self, env: AnyEnv, policy_name: str) -> None:
        """Refuse an env that differs from this interface, and name each difference."""
        other = Interface.of(env)
        differences = []
        if missing := [name for name in self.terms if name not in other.terms]:
            differences.append(f"the env lacks the observation terms {', '.join(missing)}")
        if extra := [name for name in other.terms if name not in self.terms]:
            differences.append(f"the env has the extra observation terms {', '.join(extra)}")
        if not differences and list(self.terms) != list(other.terms):
            differences.append(f"it needs the observation terms in the order {', '.join(self.terms)}")
        for name, size in self.terms.items():
            if other.terms.get(name, size) != size:
                differences.append(f"it needs {size} values in {name}, not {other.terms[name]}")
        for name in ("joints", "control", "control_hz"):
            if getattr(self, name) != getattr(other, name):
                differences.append(f"it needs {name}={getattr(self, name)!r}, not {getattr(other, name)!r}")
        if differences:
            raise InputError(f"{policy_name} does not fit this env: {'; '.join(differences)}")
        if self.body != other.body:
            message = f"{policy_name} was trained on a body of {self.body}, not {other.body}"
            warnings.warn(message, stacklevel=2)


def simulation_of(env: AnyEnv) -> Simulation:
    """The simulation beneath an ipgym env's wrappers: that of a full robot, or of a reduced model."""
    *_, unwrapped = wrapper_chain(env)
    if not isinstance(unwrapped, EnvMixin):
        raise InputError(f"expected an ipgym env, such as gym.make('IPBiped-v0'); got {unwrapped!r}")
    return unwrapped.simulation


def robot_simulation_of(env: AnyEnv) -> RobotSimulation:
    """The simulation beneath an ipgym env's wrappers, which must be a full robot's."""
    if not isinstance(sim := simulation_of(env), RobotSimulation):
        robot_kind_of(REDUCED_ID_BY_KIND[sim.kind])  # This raises the error for a reduced model.
    return cast(RobotSimulation, sim)


def wrapper_chain(env: AnyEnv) -> Iterator[AnyEnv]:
    """An env's wrappers from the outside in, then the env itself.

    A vector env that holds a list of single envs, such as `DummyVecEnv`, is followed into the first.
    """
    while env is not None:
        yield env
        attributes = getattr(env, "__dict__", {})
        env = attributes.get("venv", attributes.get("env", attributes.get("envs", [None])[0]))


def is_ipgym_env(env: AnyEnv) -> bool:
    """Whether there is an ipgym env beneath the wrappers."""
    return any(isinstance(layer, EnvMixin) for layer in wrapper_chain(env))


def spaces_of(env: AnyEnv) -> tuple[gym.Space, gym.Space]:
    """The observation space and the action space of one env, without any batch axis."""
    if isinstance(env, gym.vector.VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def normalises_observations(wrapper: AnyEnv) -> bool:
    """Whether this wrapper is a `VecNormalize` that acts on observations."""
    return vars(wrapper).get("norm_obs", False)


def transforming_wrappers(env: AnyEnv) -> list[AnyEnv]:
    """An env's wrappers that are known to change observations or actions, by their class or their spaces."""
    return [
        wrapper
        for wrapper, inner in itertools.pairwise(wrapper_chain(env))
        if isinstance(wrapper, _OBSERVATION_WRAPPERS + _ACTION_WRAPPERS + _FRAME_SKIP_WRAPPERS)
        or normalises_observations(wrapper)
        or vars(wrapper).get("changes_actions")
        or spaces_of(wrapper) != spaces_of(inner)
    ]


def require_unchanged(env: AnyEnv, policy_name: str) -> None:
    """Refuse an env whose wrappers change its observations or actions, which the policy would misread."""
    if wrappers := transforming_wrappers(env):
        raise InputError(
            f"{policy_name} needs the env's own observations and actions, but the wrapper "
            f"{type(wrappers[0]).__name__} changes them: load it on the env without that wrapper"
        )
