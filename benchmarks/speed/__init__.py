"""How fast the envs step, start and train, each beside a rival. Run it on a quiet machine."""

from collections.abc import Iterator

from benchmarks.speed import starting, stepping, training
from ipgym.evaluation.results.tables import Table


def measure() -> Iterator[Table]:
    yield stepping.table()
    yield stepping.batch_table()
    yield starting.memory_table()
    yield starting.table()
    yield training.table()
