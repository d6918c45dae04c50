import builtins
import io
import os

import gymnasium as gym
import pytest

import ipgym  # noqa: F401 (it registers the ids)
from ipgym.core.cores import available_cores

V2, QUOTA, PERIOD = (
    f"/sys/fs/cgroup/{name}" for name in ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
)


@pytest.fixture
def machine(monkeypatch):
    """Pretends that the process may run on some of 16 cores, and has these cgroup files."""

    def pretend(affinity, files):
        available_cores()  # The import needs the real files.
        exists, real_open = os.path.exists, open
        monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
        monkeypatch.setattr(os, "cpu_count", lambda: 16)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(affinity)), raising=False)
        monkeypatch.setattr(
            os.path, "exists", lambda path: path in files if path in (V2, QUOTA, PERIOD) else exists(path)
        )
        monkeypatch.setattr(
            builtins,
            "open",
            lambda path, *rest, **options: (
                io.StringIO(files[path]) if path in files else real_open(path, *rest, **options)
            ),
        )

    return pretend


@pytest.mark.parametrize(
    ("affinity", "files", "cores"),
    [
        (16, {}, 16),
        (6, {}, 6),
        (16, {V2: "max 100000\n"}, 16),
        (16, {V2: "250000 100000\n"}, 3),
        (2, {V2: "400000 100000\n"}, 2),
        (16, {V2: "10000 100000\n"}, 1),
        (16, {QUOTA: "400000\n", PERIOD: "100000\n"}, 4),
        (16, {QUOTA: "-1\n", PERIOD: "100000\n"}, 16),
    ],
)
def test_the_cores_are_limited_by_the_affinity_and_the_quota(machine, affinity, files, cores):
    machine(affinity, files)
    assert available_cores() == cores


@pytest.mark.parametrize(("asked", "threads"), [(0, 3), (5, 5)])
def test_a_batch_keeps_to_the_quota_unless_it_is_told_otherwise(machine, asked, threads):
    machine(16, {V2: "300000 100000\n"})
    sim = gym.make_vec("IPBiped-v0", 8, num_threads=asked).simulation
    assert (sim.physics._batch.nthread, sim.thread_pool.size) == (threads, threads)
