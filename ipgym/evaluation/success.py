"""How often policies succeed at one of the humanoid's skills."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from scipy.stats import binomtest

from ipgym.bodies.choice import choose_robot
from ipgym.core.errors import InputError, check_count, error_context
from ipgym.core.files import make_folder, write_json, write_text
from ipgym.core.records import Record
from ipgym.core.versions import library_versions
from ipgym.envs.registration import ENVS, SKILL_ENVS, make_batch, with_default_time_limit
from ipgym.envs.tasks.skills.scenes import SKILLS
from ipgym.evaluation.entries import Entry, interface_options, named_entries
from ipgym.evaluation.env_choice import choose_env, trained_env
from ipgym.evaluation.report.tables import Table, escape_markdown, in_words
from ipgym.evaluation.setup import conditions_of
from ipgym.evaluation.statistics.estimates import Estimate
from ipgym.policies.instances import PolicyInstances
from ipgym.policies.interface import robot_simulation_of

FORMAT_VERSION = 1
FIRST_SEED = 2**43
"""Far from the seeds of training, of tuning and of the push protocol."""

_AT_ONCE, _BANDS = 100, 4


class Episode(NamedTuple):
    seed: int
    challenge: float
    outcome: str
    """"success", "fell", "fouled" or "unfinished"."""
    errands_done: int


@dataclasses.dataclass(frozen=True)
class SuccessRates:
    env: str
    conditions: dict[str, Any]
    """What differed from the env as it is registered."""
    episodes: dict[str, list[Episode]]
    """For each policy, by name. All met the same scenes."""

    def __str__(self) -> str:
        return "\n\n".join([self._caption(), *(table.text() for table in self.tables())])

    def rate(self, name: str) -> Estimate:
        """The share of successes, and Wilson's 95% interval."""
        episodes = self.episodes[name]
        test = binomtest(_count(episodes, "success"), len(episodes))
        low, high = test.proportion_ci(method="wilson")
        return Estimate(float(test.statistic), float(low), float(high))

    def tables(self) -> list[Table]:
        failures = ["fell", "fouled", "unfinished"]
        rows = [
            [name, "{value:.0%} ({low:.0%} to {high:.0%})".format(**vars(self.rate(name)))]
            + [str(_count(episodes, outcome)) for outcome in failures]
            for name, episodes in self.episodes.items()
        ]
        return [Table("success", ["policy", "success (95%)", *failures], rows), self._by_challenge()]

    def save(self, folder: Path) -> None:
        """Writes ENV.json and ENV.md."""
        policies = [
            {
                "name": name,
                "success": dataclasses.asdict(self.rate(name)),
                "episodes": [episode._asdict() for episode in episodes],
            }
            for name, episodes in self.episodes.items()
        ]
        header = {"format_version": FORMAT_VERSION, "versions": library_versions(), "env": self.env}
        make_folder(folder)
        write_json(
            folder / f"{self.env}.json", header | {"conditions": self.conditions, "policies": policies}
        )
        parts = [escape_markdown(self._caption()), *(table.markdown() for table in self.tables())]
        write_text(folder / f"{self.env}.md", "\n\n".join(parts) + "\n")

    def _caption(self) -> str:
        count = len(next(iter(self.episodes.values())))
        return f"{self.env}, {count} episodes" + (
            f", with {in_words(self.conditions)}" if self.conditions else ""
        )

    def _by_challenge(self) -> Table:
        skill = SKILLS[ENVS[self.env].task]
        edges = np.linspace(*skill.challenges, _BANDS + 1)
        rows = []
        for name, episodes in self.episodes.items():
            places = np.digitize([episode.challenge for episode in episodes], edges[1:-1])
            bands = [[e for e, at in zip(episodes, places, strict=True) if at == k] for k in range(_BANDS)]
            rows.append([name, *(f"{_count(band, 'success')} of {len(band)}" for band in bands)])
        labels = [f"{edges[k]:.3g} to {edges[k + 1]:.3g}" for k in range(_BANDS)]
        return Table("success by challenge", [skill.challenge, *labels], rows)


def _count(episodes: list[Episode], outcome: str) -> int:
    return sum(episode.outcome == outcome for episode in episodes)


def evaluate_success(
    policies: Any,
    env_id: str | None = None,
    *,
    episodes: int = 100,
    out: str | os.PathLike[str] | None = None,
    robot: Any = None,
    randomize: Any = None,
    num_threads: int = 0,
    allow_imports: bool = False,
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> SuccessRates:
    """Run each policy through the same whole episodes, and count those that end with `is_success`.

    `env_id` is one of the humanoid's skills, or by default that of the first run among the policies.
    The other arguments are as in `evaluate_push_recovery`.
    """
    entries = named_entries(policies)
    env_id = env_id or trained_env(entries)
    if env_id not in SKILL_ENVS:
        raise InputError(f"success is measured on one of {', '.join(SKILL_ENVS)}; got {env_id}")
    choose_env(entries, env_id)
    seeds = range(FIRST_SEED, FIRST_SEED + check_count("episodes", episodes, 1, 10**5))
    options = {"robot": choose_robot("humanoid", robot), "randomize": randomize}
    conditions = conditions_of(options["robot"], randomize)
    runners = [_Runner(entry, env_id, options, num_threads, allow_imports) for entry in entries]
    if out is not None:
        make_folder(Path(out))

    found: dict[str, list[Episode]] = {str(entry.name): [] for entry in entries}
    for (name, done), runner in zip(found.items(), runners, strict=True):
        while len(done) < episodes:
            with error_context(name):
                done += runner.run(seeds[len(done) :])
            progress(name, len(done), episodes)
    rates = SuccessRates(env_id, conditions, found)
    if out is not None:
        rates.save(Path(out))
    return rates


class _Runner:
    """It refuses an entry that does not fit, before any episode is run."""

    def __init__(
        self, entry: Entry, env_id: str, options: dict[str, Any], threads: int, allow_imports: bool
    ) -> None:
        self._env_id, self._threads = env_id, threads
        self._options = with_default_time_limit(env_id, interface_options(entry, allow_imports) | options)
        bare = gym.make(env_id, **self._options)
        self._env = entry.wrap(bare) if entry.wrap else bare
        self._instances = PolicyInstances(entry.source, self._env, entry.normalize)
        samples = np.array([bare.reset(seed=seed)[0] for seed in range(3)])
        self._is_batched = not entry.wrap and self._instances.supports_batch(bare, samples)

    def run(self, seeds: range) -> list[Episode]:
        """The episodes of as many of the first seeds as it takes at once."""
        return self._run_together(seeds[:_AT_ONCE]) if self._is_batched else [self._run_alone(seeds[0])]

    def _run_together(self, seeds: range) -> list[Episode]:
        settings = {"autoreset_mode": "Disabled", "num_threads": self._threads}
        envs = make_batch(self._env_id, len(seeds), **settings, **self._options)
        self._play(envs, seeds[0], len(seeds))
        return list(map(_episode, seeds, robot_simulation_of(envs).states))

    def _run_alone(self, seed: int) -> Episode:
        self._play(self._env, seed, 1)
        return _episode(seed, robot_simulation_of(self._env).states[0])

    def _play(self, env: Any, seed: int, count: int) -> None:
        policy, (observation, _) = self._instances.new(self._env), env.reset(seed=seed)
        state, starts, has_ended = None, np.ones(count, bool), False
        while not has_ended:
            action, state = policy.predict(observation, state=state, episode_start=starts, deterministic=True)
            observation, _, terminated, truncated, _ = env.step(action)
            starts, has_ended = np.zeros(count, bool), bool(np.all(terminated | truncated))


def _episode(seed: int, s: Record) -> Episode:
    cases = {"success": s["is_success"], "fouled": s["is_fouled"], "fell": s["fallen"] or s["diverged"]}
    outcome = next(filter(cases.get, cases), "unfinished")
    return Episode(seed, round(float(s["challenge"]), 4), outcome, int(s["errands_done"]))
