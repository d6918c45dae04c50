"""The policies in an evaluation, each with its own env options: observations, control mode and rate."""

import dataclasses
import functools
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import gymnasium as gym

from ipgym.core.errors import InputError, check_function, check_names
from ipgym.core.files import as_utf8
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.description.reading import read_description
from ipgym.envs.options import INTERFACE, Options
from ipgym.policies.protocol import Normalize
from ipgym.policies.run_folder import functions_in
from ipgym.policies.source import (
    DescriptionSource,
    PolicyLike,
    PolicySource,
    RunSource,
    resolve_policy,
)


@dataclasses.dataclass(frozen=True)
class Entry:
    """A policy in an evaluation, with its name and whatever it needs of the env.

    Attributes:
        policy: Anything that `load_policy` takes.
        name: Its name in tables and figures. By default, its path or the name of its function or class.
        env_options: Any of the env options `observations`, `history`, `control` and `control_hz`, or
            `interface`. A description, a run folder or a live Stable-Baselines3 model knows its own.
        wrap: A function that puts Gymnasium wrappers around a single env. It is called for each trial.
        normalize: A Stable-Baselines3 model's `VecNormalize`, as in `load_policy`.
        method: The name of a training method, such as "ppo". Entries that share one are summarised together,
            as its training seeds.

    Example:
        >>> ours = ipgym.Entry("coros", name="ours", env_options={"history": 2})
        >>> results = ipgym.evaluate_push_recovery([ours, "coros"], quick=True, directions=[90])
        >>> [policy.name for policy in results.policies]
        ['ours', 'coros']
    """

    policy: PolicyLike
    name: str | None = None
    env_options: Mapping[str, Any] | None = None
    wrap: Callable[[gym.Env], gym.Env] | None = None
    normalize: Normalize = None
    method: str | None = None

    def __post_init__(self) -> None:
        is_statistics = isinstance(self.normalize, str | os.PathLike | bool | None)
        is_valid = {
            ("name", "text"): isinstance(self.name, Hashable) and not callable(self.name),  # any dict's key
            ("env_options", "a dict"): isinstance(self.env_options, Mapping | None),
            ("normalize", "a VecNormalize, its file or False"): (
                is_statistics or hasattr(self.normalize, "normalize_obs")
            ),
            ("method", "text"): isinstance(self.method, str | None),
        }
        for (field, expected), is_right in is_valid.items():
            if not is_right:
                raise InputError(f"an Entry's {field} must be {expected}; got {getattr(self, field)!r}")
        if self.wrap is not None:
            check_function("an Entry's wrap", self.wrap, "env")

    def wrapped(self, env: gym.Env) -> gym.Env:
        """Put a new set of the entry's wrappers around an env. This is not public.

        Args:
            env: A single env.

        Returns:
            The outermost wrapper, or `env` if there are none.
        """
        wrapped = self.wrap(env) if self.wrap else env
        if not isinstance(wrapped, gym.Env):
            raise InputError(f"wrap must return the Gymnasium env that it is given, wrapped; got {wrapped!r}")
        return wrapped

    @functools.cached_property
    def source(self) -> PolicySource:
        """What kind of policy `policy` is, and how to load it. It is resolved once, and is not public."""
        return resolve_policy(self.policy)

    @property
    def label(self) -> str:
        """The name in tables and figures: `name`, or else the default name."""
        return as_utf8(str(self.name or self.source.name))


Policies: TypeAlias = "PolicyLike | Entry | Iterable[PolicyLike | Entry] | Mapping[str, PolicyLike | Entry]"
"""One policy or entry, a list of them, or a dict of them by name."""
Progress = Callable[[str, int, int], None]
"""It is called with a policy's name, its number of trials so far, and the number expected."""


def named_entries(policies: Policies) -> list[Entry]:
    """The policies as new entries, each resolved, and each with a unique one-line name."""
    given: Any = policies
    if isinstance(given, Mapping):
        given = [dataclasses.replace(resolved_entry(policy), name=name) for name, policy in given.items()]
    is_many = isinstance(given, Iterable) and not isinstance(given, str) and not callable(given)
    resolved = list(map(resolved_entry, given if is_many else [given]))
    uses: Counter[str] = Counter()
    entries = []
    for entry in resolved:
        # A description goes by its file's stem, unless that would confuse a/policy.toml with b/policy.toml.
        is_ambiguous = any(
            other.label == entry.label and other.source.text != entry.source.text for other in resolved
        )
        is_by_path = is_ambiguous and not entry.name and isinstance(entry.source, DescriptionSource)
        name = stem = " ".join(as_utf8((is_by_path and entry.source.text) or entry.label).split())
        while uses[name]:
            uses[stem] += 1
            name = f"{stem} ({uses[stem]})"
        uses[name] += 1
        entries.append(dataclasses.replace(entry, name=name, method=entry.method and as_utf8(entry.method)))
    if not entries:
        raise InputError("there is nothing to evaluate: give at least one policy, such as 'coros'")
    return entries


def resolved_entry(policy: "PolicyLike | Entry") -> Entry:
    """A new entry that holds the resolved policy. The caller's own is left unresolved, to be used again."""
    entry = policy if isinstance(policy, Entry) else Entry(policy)
    return dataclasses.replace(entry, policy=resolve_policy(entry.policy))


def policy_env_options(entry: Entry, allow_imports: bool) -> dict[str, Any]:
    """The env options that a policy may set for itself: those of its training, overruled by the entry's."""
    given = dict(entry.env_options or {})
    check_names("option", given, [field.name for field in dataclasses.fields(Options)])
    given.pop("rewards", None)  # A trial is judged without them.
    given.pop("interface", None)
    if given.pop("terminations", None):
        raise InputError(
            "an entry cannot have terminations of its own: give them to the evaluation, for every policy, "
            "as terminations= or --terminations"
        )
    if reserved := ", ".join(name for name in given if name not in INTERFACE):
        raise InputError(f"the protocol decides {reserved}; an entry may set only {', '.join(INTERFACE)}")
    if description := description_of(entry):
        if (stored := _stored_interface(entry)) is not None:
            check_imports({"interface": stored}, f"the run {entry.source.text}", allow_imports)
            return given | {"interface": stored}
        # A description that was changed in memory is passed as it is, since its file says something else.
        is_as_saved = description.path.is_file() and description == read_description(description.path)
        return given | {"interface": str(description.path) if is_as_saved else description}
    trained = trained_options(entry)
    if isinstance(entry.source, RunSource):
        check_imports(trained, f"the run {entry.source.folder}", allow_imports or "observations" in given)
    return {name: value for name, value in trained.items() if name in INTERFACE} | given


def description_of(entry: Entry) -> PolicyDescription | None:
    """The description of an entry's observations and actions: the policy itself, or its `interface`."""
    if isinstance(entry.source, DescriptionSource):
        other = (entry.env_options or {}).get("interface")
        if other is not None and read_description(other) != entry.source.description:
            raise InputError(f"{entry.source.path} is its own interface: remove that option from its entry")
        return entry.source.description
    given = {**trained_options(entry), **(entry.env_options or {})}.get("interface")
    return None if given is None else read_description(given)


def _stored_interface(entry: Entry) -> Any:
    """The content of the description that a run was trained on, unless the entry gives another."""
    is_stored = isinstance(entry.source, RunSource) and "interface" not in (entry.env_options or {})
    return trained_options(entry).get("interface") if is_stored else None


def trained_options(entry: Entry) -> Mapping[str, Any]:
    """The options of the env in which a run or a live model was trained. Other policies have none."""
    return training.env_options if (training := entry.source.training) else {}


def check_imports(
    env_options: Mapping[str, Any], origin: str, is_allowed: bool, option: str = "observations"
) -> None:
    """Refuse a stored `option`, such as rewards, or an `interface` that names code, unless allowed."""
    if is_allowed:
        return
    interface = env_options.get("interface")
    described = [] if interface is None else read_description(interface).functions
    for kind, functions in ((option[:-1], functions_in(env_options.get(option))), ("observation", described)):
        if functions:
            raise InputError(
                f"the {kind} terms of {origin} would run {', '.join(functions)}: "
                "if you trust them, allow that with --allow-imports (allow_imports=True)"
            )
