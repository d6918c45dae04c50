"""A wrapper that adds the balance terms (CoM, ZMP, capture point...) to any MuJoCo env's observation."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from ipgym.core.errors import InputError, check_names
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, columns, record_type
from ipgym.envs.terms.observation_terms import PENDULUM_TERMS, TERMS, observe_balance
from ipgym.envs.terms.observations import consecutive
from ipgym.measuring.feet import Feet
from ipgym.measuring.meter import RECORD_SIZES, BalanceMeter
from ipgym.simulation.state import Balance, shape_in

DEFAULT_TERMS = ("foot_contact", "foot_force", *PENDULUM_TERMS)
_ALL_TERMS = (*DEFAULT_TERMS, "support_polygon", "support_size")
_VALUES = record_type({name: shape_in(TERMS[name], RECORD_SIZES) for name in _ALL_TERMS})
_KEY = "balance"


class BalanceObservation(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Adds balance terms to the observation of any MuJoCo env with a legged robot.

    They are appended to a flat observation, or added to a dict as `"balance"`. They are the terms of ipgym's
    own envs, in the heading frame (forward, left, up).

    Args:
        env: One env from `gym.make`, with an `MjModel` and an `MjData` as `unwrapped.model` and
            `unwrapped.data`.
        feet: The robot's feet, as for `measure_balance`. By default they are found from the model.
        terms: The names of the terms, in order. The default is all but `support_polygon` and `support_size`.

    Attributes:
        balance_terms: The slice of each term in the observation or, if that is a dict, in its `"balance"`.

    Example:
        >>> import gymnasium as gym
        >>> import ipgym
        >>> env = ipgym.BalanceObservation(gym.make("Walker2d-v5"), terms=["com_velocity", "zmp"])
        >>> env.balance_terms["zmp"]
        slice(20, 22, None)
    """

    def __init__(self, env: gym.Env, feet: Feet | None = None, terms: Sequence[str] = DEFAULT_TERMS) -> None:
        _check_env(env)
        if not (isinstance(terms, list | tuple) and terms):
            raise InputError(f"terms must be a list of some of: {', '.join(_ALL_TERMS)}; got {terms!r}")
        check_names("balance term", terms, _ALL_TERMS)
        gym.utils.RecordConstructorArgs.__init__(self, feet=feet, terms=terms)
        gym.Wrapper.__init__(self, env)
        self._sim: Any = env.unwrapped
        self._given_feet = feet
        self._attach()

        column_numbers = np.arange(len(self._flat), dtype=np.float64).view(_VALUES)
        indices = {name: self._meter.in_use(column_numbers[name], TERMS[name]).ravel() for name in terms}
        self._places = np.concatenate(list(indices.values())).astype(np.intp)
        self.observation_space, start = _extend_space(env.observation_space, len(self._places))
        self.balance_terms = consecutive({name: len(span) for name, span in indices.items()}, start)

    @property
    def feet(self) -> tuple[str, ...]:
        """The names of the feet, in the order of the terms."""
        return self._meter.feet

    @property
    def balance(self) -> Balance:
        """A copy of the latest balance quantities, in the world frame."""
        if not self._is_measured:
            raise InputError("call reset() before reading the balance")
        return self._meter.latest()

    def __getstate__(self) -> dict[str, Any]:
        """Leave the meter out: an unpickled env builds a new model, which needs a new meter."""
        rebuilt = ("_meter", "_values", "_flat")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._attach()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        """Reset the wrapped env.

        Args:
            seed: Passed on to it.
            options: Passed on to it.

        Returns:
            Its observation with the balance terms, and its info.
        """
        observation, info = self.env.reset(seed=seed, options=options)
        self._meter.reset()
        return self._extend(observation), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        """Step the wrapped env.

        Args:
            action: Passed on to it.

        Returns:
            What it returns, with the balance terms added to the observation.
        """
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._extend(observation), reward, terminated, truncated, info

    def _attach(self) -> None:
        self._meter, self._is_measured = BalanceMeter(self._sim.model, self._given_feet), False
        self._values = np.zeros(1, _VALUES)
        self._flat = columns(self._values)[0]

    def _extend(self, observation: Any) -> Any:
        """Measure the env's present state, and add the terms to its observation."""
        if self._meter.model is not self._sim.model:
            self._switch_model()
        self._meter.update(self._sim.data)
        self._is_measured = True
        _observe(self._meter.states, self._meter.body, self._values)
        terms = self._flat.take(self._places)
        if isinstance(observation, dict):
            return {**observation, _KEY: terms.astype(np.float32)}
        return np.concatenate([observation, terms], dtype=self.observation_space.dtype)

    def _switch_model(self) -> None:
        """Measure the env's new model from now on. Some envs build one at every reset."""
        meter = BalanceMeter(self._sim.model, self._given_feet)
        if any(meter.body[size] != self._meter.body[size] for size in ("feet", "corners")):
            raise InputError(
                f"the env's new model has other feet ({', '.join(meter.feet)}) than the observation was "
                f"laid out for ({', '.join(self.feet)}): keep their number and shapes, or wrap it again"
            )
        self._meter = meter


@kernel
def _observe(states: Array, boxed: Boxed, values: Array) -> None:
    observe_balance(states[0], boxed[()], values[0])


def _check_env(env: Any) -> None:
    if not isinstance(env, gym.Env):
        raise InputError(
            f"BalanceObservation wraps one env from gym.make; got {type(env).__name__}. For many, write "
            "gym.make_vec(ID, num_envs, wrappers=[ipgym.BalanceObservation])"
        )
    sim = env.unwrapped
    if not (isinstance(getattr(sim, "model", None), mujoco.MjModel) and hasattr(sim, "data")):
        raise InputError(
            f"{type(sim).__name__} is not a MuJoCo env: BalanceObservation needs an MjModel and an MjData "
            "as env.unwrapped.model and env.unwrapped.data"
        )


def _extend_space(space: gym.Space, size: int) -> tuple[gym.Space, int]:
    """The space with `size` more entries, and the index at which they start."""
    if isinstance(space, gym.spaces.Dict) and _KEY not in space.spaces:
        return gym.spaces.Dict([*space.items(), (_KEY, gym.spaces.Box(-np.inf, np.inf, (size,)))]), 0
    if isinstance(space, gym.spaces.Box) and len(space.shape) == 1 and space.low.dtype.kind == "f":
        limit = np.full(size, np.inf, space.dtype)
        low, high = np.append(space.low, -limit), np.append(space.high, limit)
        return gym.spaces.Box(low, high, dtype=space.low.dtype.type), len(space.low)
    raise InputError(
        f"the observation must be a flat Box of floats, or a Dict with no {_KEY!r}; got {space}. "
        "Put BalanceObservation inside the wrapper that makes it so"
    )
