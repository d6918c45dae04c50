"""The policies in an evaluation, each with its own way of seeing and acting."""

import copy
import dataclasses
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.bodies.choice import choose_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names
from ipgym.core.records import Array
from ipgym.envs.options import INTERFACE, Options
from ipgym.envs.registration import ENVS, body_of, kind_of
from ipgym.policies.interface import any_world_of, is_ipgym
from ipgym.policies.loading import describes_itself, is_sb3_model, load_policy, path_of, run_of
from ipgym.policies.protocol import FunctionPolicy, Policy
from ipgym.policies.run_folder import Run, functions_in

_PROBES = 6


@dataclasses.dataclass(frozen=True)
class Entry:
    """A policy for `evaluate_push_recovery`, with what it cannot say for itself."""

    policy: Any
    """Anything that `load_policy` takes."""
    name: str | None = None
    env_options: Mapping[str, Any] | None = None
    """Any of `observations`, `history`, `control` and `control_hz`. A run or a live model knows its own."""
    wrap: Callable[[gym.Env], gym.Env] | None = None
    """Puts Gymnasium wrappers around a single env. It is called for each trial."""
    normalize: Any = None
    """As in `load_policy`."""
    method: str | None = None
    """Entries with the same method are summarised together, as its training seeds."""


def default_name(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source).rstrip("/")
    return getattr(source, "__name__", type(source).__name__).strip("<>")


def named_entries(policies: Any) -> list[Entry]:
    """The policies as entries, each with a name of its own on one line."""
    if isinstance(policies, Mapping):
        policies = [
            dataclasses.replace(p if isinstance(p, Entry) else Entry(p), name=name)
            for name, p in policies.items()
        ]
    is_many = isinstance(policies, Iterable) and not isinstance(policies, str) and not callable(policies)
    entries = [p if isinstance(p, Entry) else Entry(p) for p in (policies if is_many else [policies])]
    if not entries:
        raise InputError("there is nothing to evaluate: give at least one policy, such as 'coros'")
    uses: Counter[str] = Counter()
    named = []
    for entry in entries:
        name = stem = " ".join(str(entry.name or default_name(entry.policy)).split())
        while uses[name]:
            uses[stem] += 1
            name = f"{stem} ({uses[stem]})"
        uses[name] += 1
        named.append(dataclasses.replace(entry, name=name))
    return named


def interface_options(entry: Entry, allow_imports: bool) -> dict[str, Any]:
    """The env options that an entry needs: those that it was trained with, then those that it gives."""
    given = dict(entry.env_options or {})
    check_names("option", given, [field.name for field in dataclasses.fields(Options)])
    given.pop("rewards", None)  # A trial is judged without them.
    if owned := [name for name in given if name not in INTERFACE]:
        raise InputError(
            f"the protocol decides {', '.join(owned)}; an entry may set only {', '.join(INTERFACE)}"
        )

    trained = trained_options(entry)
    if folder := run_of(entry.policy):
        check_imports(trained, f"the run {folder}", allow_imports or "observations" in given)
    return {name: value for name, value in trained.items() if name in INTERFACE} | given


def trained_options(entry: Entry) -> Mapping[str, Any]:
    """The options of the env in which a run or a live model was trained. Other policies have none."""
    if folder := run_of(entry.policy):
        return Run.load(folder).env_options
    if is_sb3_model(entry.policy) and is_ipgym(entry.policy.get_env()):
        return vars(any_world_of(entry.policy.get_env()).options)
    return {}


def trained_body(entry: Entry) -> Robot | None:
    """The body on which an entry was trained, if that is known."""
    if folder := run_of(entry.policy):
        run = Run.load(folder)
        return choose_robot(body_of(run.env), run.env_options.get("robot")) if run.env in ENVS else None
    if is_sb3_model(entry.policy) and is_ipgym(entry.policy.get_env()):
        return getattr(any_world_of(entry.policy.get_env()), "robot", None)
    return None


def trained_kind_and_size(entry: Entry) -> tuple[str, str] | tuple[None, None]:
    """Those of `trained_body`, which a run knows even if its robot's file has moved."""
    if folder := run_of(entry.policy):
        run = Run.load(folder)
        return kind_of(run.env), run.interface.body
    if is_sb3_model(entry.policy) and is_ipgym(entry.policy.get_env()):
        world = any_world_of(entry.policy.get_env())
        return getattr(world, "robot", world).kind, world.size
    return None, None


def check_imports(
    env_options: Mapping[str, Any], origin: str, is_allowed: bool, option: str = "observations"
) -> None:
    """Refuse stored options that name code, unless the user has allowed it."""
    if not is_allowed and (functions := functions_in(env_options.get(option))):
        raise InputError(
            f"the {option[:-1]} terms of {origin} would run {', '.join(functions)}: "
            "if you trust them, allow that with --allow-imports (allow_imports=True)"
        )


class Instances:
    """Makes instances of an entry's policy that share no memory of earlier trials."""

    def __init__(self, entry: Entry, env: gym.Env) -> None:
        self._entry = entry
        source = entry.policy
        self._first = load_policy(source, env, normalize=entry.normalize)
        # These are known to clear their memory themselves, or to keep it in `state`.
        self._is_reusable = is_sb3_model(source) or describes_itself(source) or bool(path_of(source))
        self._is_factory = isinstance(source, str) and not self._is_reusable

    def new(self, env: gym.Env) -> Policy:
        if self._is_factory:
            return load_policy(self._entry.policy, env, normalize=self._entry.normalize)
        if self._is_reusable:
            return self._first
        try:
            return copy.deepcopy(self._first)
        except Exception:  # It holds something that cannot be copied, so it must rely on `episode_start`.
            return self._first

    def take_batch(self, env: gym.Env, observations: Array) -> bool:
        """Whether the policy gives observations, in a batch, the actions that it gives them alone."""
        if self._is_reusable or isinstance(self._first, FunctionPolicy):
            return self._is_reusable

        def act(seen: Array) -> Array:
            starts = np.ones(len(np.atleast_2d(seen)), bool)
            action, _ = self.new(env).predict(
                seen.copy(), state=None, episode_start=starts, deterministic=True
            )
            return np.array(action, np.float64)

        rows = np.linspace(0, len(observations) - 1, _PROBES, dtype=int)
        try:
            together = act(observations)
        except Exception:
            return False
        if together.ndim != 2 or len(together) != len(observations):
            return False
        try:
            alone = np.array([act(observations[row]).reshape(together.shape[1]) for row in rows])
        except Exception:
            return True  # It takes nothing but batches.
        return np.allclose(alone, together[rows], atol=1e-4, equal_nan=True)
