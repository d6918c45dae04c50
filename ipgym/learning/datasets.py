"""A policy's episodes as a Minari data set."""

import contextlib
import dataclasses
import json
import os
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.core.errors import InputError, check_count, check_number
from ipgym.core.files import make_folder
from ipgym.core.imports import import_extra
from ipgym.core.records import Array
from ipgym.core.versions import library_versions
from ipgym.envs.registration import make_batch, robot_kind_of, with_default_time_limit
from ipgym.evaluation.entries import Entry
from ipgym.learning.settings import LARGEST_SEED
from ipgym.policies.instances import PolicyInstances

FORMAT_VERSION = 1

_AT_ONCE = 64
_HOME = "MINARI_DATASETS_PATH"
_ID = re.compile(r"([-\w]{2,}/)*[-\w]+-v\d+", re.ASCII)


@dataclasses.dataclass(frozen=True)
class Recording:
    entry: Entry
    env_id: str
    env_options: dict[str, Any]
    episodes: int
    seed: int = 0
    noise: float = 0.0

    def __post_init__(self) -> None:
        robot_kind_of(self.env_id)
        check_count("episodes", self.episodes, 1, 10**6)
        check_count("seed", self.seed, 0, LARGEST_SEED)
        check_number("noise", self.noise, 0, 1)
        try:
            json.dumps(self.env_options, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"a data set stores its options, so they must be plain data: {error}") from None


def record_dataset(
    recording: Recording,
    name: str | None = None,
    home: Path | None = None,
    progress: Callable[[int], None] = lambda _: None,
) -> tuple[str, Path]:
    """Returns its id and its folder, which appears only when it is whole."""
    minari = import_extra("minari", "minari", "recording")
    source = re.sub(r"[^-\w]+", "_", Path(recording.entry.source.name).name, flags=re.ASCII)
    name = name or f"ipgym/{recording.env_id.removesuffix('-v0')}/{source or 'policy'}-v0"
    if not _ID.fullmatch(name):
        raise InputError(f"a data set's name must be like ipgym/biped/coros-v0; got {name!r}")
    home = (home or minari.storage.get_dataset_path()).resolve()
    if (home / name).exists():
        raise InputError(f"the data set {name} is in {home} already: give another --name")

    env = gym.make(recording.env_id, **with_default_time_limit(recording.env_id, recording.env_options))
    instances = PolicyInstances(recording.entry.source, env, recording.entry.normalize)
    make_folder(home)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=home) as draft:
        with _datasets_in(Path(draft)):
            dataset = _new_dataset(minari, name, recording, env)
            for episodes in _batches(recording, env, instances):
                dataset.update_dataset_from_buffer(
                    [minari.data_collector.EpisodeBuffer(**e) for e in episodes]
                )
                progress(dataset.total_episodes)
        with _datasets_in(home):
            namespace = name.rpartition("/")[0]
            if namespace and namespace not in minari.namespace.list_local_namespaces():
                minari.namespace.create_namespace(namespace)
        Path(draft, name).rename(home / name)
    return name, home / name


@contextlib.contextmanager
def _datasets_in(home: Path) -> Iterator[None]:
    """Minari takes its folder only from the environment."""
    usual = os.environ.get(_HOME)
    os.environ[_HOME] = str(home)
    try:
        yield
    finally:
        del os.environ[_HOME]
        os.environ.update({} if usual is None else {_HOME: usual})


def _new_dataset(minari: Any, name: str, recording: Recording, env: Any) -> Any:
    source = recording.entry.source.name
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "`(author|author_email|code_permalink)` is set to None")
        dataset = minari.create_dataset_from_buffers(
            name, [], env, env, source, description=f"{source} on {recording.env_id}", data_format="hdf5"
        )
    own = {
        "format_version": FORMAT_VERSION,
        "versions": library_versions(),
        "noise": recording.noise,
        "observation_terms": [[k, v.start, v.stop] for k, v in env.unwrapped.observation_terms.items()],
    }
    dataset.storage.update_metadata({"ipgym": own})
    return dataset


def _batches(
    recording: Recording, env: gym.Env, instances: PolicyInstances
) -> Iterator[list[dict[str, Any]]]:
    """A policy that cannot take a batch gets its episodes one at a time."""
    samples = np.array([env.reset(seed=seed)[0] for seed in range(3)])
    size = _AT_ONCE if instances.supports_batch(env, samples) else 1
    end = recording.seed + recording.episodes
    for first in range(recording.seed, end, size):
        yield _episodes(recording, instances.new(env), range(first, min(first + size, end)))


def _episodes(recording: Recording, policy: Any, seeds: range) -> list[dict[str, Any]]:
    """Each is what a single env gives after `reset(seed=...)`."""
    envs = make_batch(recording.env_id, len(seeds), autoreset_mode="Disabled", **recording.env_options)
    randoms = [np.random.default_rng(seed) for seed in seeds]
    observations, _ = envs.reset(seed=seeds[0])
    seen, balances = [observations], [vars(envs.balance)]
    steps: list[dict[str, Array]] = []
    rows = 0 if len(seeds) == 1 else slice(None)
    state, ended, lengths = None, np.zeros(len(seeds), bool), np.zeros(len(seeds), int)
    while not ended.all():
        starts = np.full(len(seeds), not steps)
        chosen, state = policy.predict(
            observations[rows], state=state, episode_start=starts, deterministic=True
        )
        noise = np.array([random.normal(0, recording.noise, np.shape(chosen)[-1]) for random in randoms])
        actions = np.clip(chosen + noise, -1, 1).astype(np.float32)
        observations, rewards, fallen, timed_out, _ = envs.step(actions)
        seen.append(observations)
        balances.append(vars(envs.balance))
        steps.append(
            {"actions": actions, "rewards": rewards, "terminations": fallen, "truncations": timed_out}
        )
        lengths += ~ended
        ended = fallen | timed_out
    envs.close()
    history, quantities, views = _stacked(steps), _stacked(balances), np.stack(seen, 1)
    return [
        {
            "seed": seed,
            "observations": views[row, : length + 1],
            "infos": {name: values[row, : length + 1] for name, values in quantities.items()},
            **{name: values[row, :length] for name, values in history.items()},
        }
        for row, (seed, length) in enumerate(zip(seeds, lengths, strict=True))
    ]


def _stacked(steps: list[dict[str, Array]]) -> dict[str, Array]:
    """Each array as (envs, steps, ...)."""
    return {name: np.stack([step[name] for step in steps], 1) for name in steps[0]}
