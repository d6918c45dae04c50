"""What a policy sees of an env, and what its actions mean there."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium as gym

from ipgym.core.errors import InputError
from ipgym.envs.controls import CommonControls
from ipgym.envs.registration import REDUCED_IDS, robot_kind_of
from ipgym.envs.robot_simulation import RobotSimulation

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

AnyEnv: TypeAlias = "gym.Env | gym.vector.VectorEnv | VecEnv"
"""A single env, a vector env or a Stable-Baselines3 `VecEnv`, with or without wrappers."""
_CHANGING_WRAPPERS = (
    gym.ObservationWrapper,
    gym.ActionWrapper,
    gym.vector.VectorObservationWrapper,
    gym.vector.VectorActionWrapper,
    gym.wrappers.MaxAndSkipObservation,
    gym.wrappers.RepeatAction,
)


@dataclasses.dataclass(frozen=True)
class Interface:
    terms: dict[str, int]
    """The size of each observation term, in order."""
    joints: list[str]
    control: str
    control_hz: float
    body: str
    """In words. Another is allowed, since how a policy copes with it is worth measuring."""

    @classmethod
    def of(cls, env: Any) -> "Interface":
        sim = simulation_of(env)
        terms = {name: place.stop - place.start for name, place in sim.observation_terms.items()}
        options = sim.options
        return cls(terms, list(sim.action_names), options.control, options.control_hz, sim.robot_description)

    def require(self, env: Any, policy: str) -> None:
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
            raise InputError(f"{policy} does not fit this env: {'; '.join(differences)}")
        if self.body != other.body:
            warnings.warn(f"{policy} was trained on a body of {self.body}, not {other.body}", stacklevel=2)


def robot_simulation_of(env: Any) -> RobotSimulation:
    """The simulation inside any kind of ipgym env that has a full body."""
    if not isinstance(sim := simulation_of(env), RobotSimulation):
        robot_kind_of(REDUCED_IDS[sim.kind])  # This refuses it.
    return sim


def simulation_of(env: Any) -> Any:
    """The same, or the `ReducedSimulation` of a reduced model."""
    *_, core = layers_of(env)
    if not isinstance(core, CommonControls):
        raise InputError(f"expected an ipgym env, such as gym.make('IPBiped-v0'); got {core!r}")
    return core.simulation


def layers_of(env: Any) -> Iterator[Any]:
    """An env's wrappers from the outside in, then the env. A list of single envs is known by its first."""
    while env is not None:
        yield env
        inner = getattr(env, "__dict__", {})
        env = inner.get("venv", inner.get("env", inner.get("envs", [None])[0]))


def is_ipgym(env: Any) -> bool:
    return any(isinstance(layer, CommonControls) for layer in layers_of(env))


def spaces_of(env: Any) -> tuple[gym.Space, gym.Space]:
    """The observation space and the action space of one env."""
    if isinstance(env, gym.vector.VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def is_normalising(wrapper: Any) -> bool:
    """Whether this is a `VecNormalize` that acts on observations."""
    return vars(wrapper).get("norm_obs", False)


def changing_wrappers(env: Any) -> list[Any]:
    """The wrappers that are known to change observations or actions, by their kind or by their spaces."""
    return [
        wrapper
        for wrapper, inner in itertools.pairwise(layers_of(env))
        if isinstance(wrapper, _CHANGING_WRAPPERS)
        or is_normalising(wrapper)
        or vars(wrapper).get("changes_actions")
        or spaces_of(wrapper) != spaces_of(inner)
    ]


def require_unchanged(env: Any, policy: str) -> None:
    if wrappers := changing_wrappers(env):
        raise InputError(
            f"{policy} needs the env's own observations and actions, but the wrapper "
            f"{type(wrappers[0]).__name__} changes them: load it on the env without that wrapper"
        )
