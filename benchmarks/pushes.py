"""The baselines' push recovery, at the usual physics step and at a finer one."""

from collections.abc import Iterator

import ipgym
from ipgym.bodies.morphology import Morphology, build_biped
from ipgym.evaluation.tables import Table, headline_tables, interval

_BASELINES = ["coros", "simbicon"]


def measure() -> Iterator[Table]:
    results = ipgym.evaluate_push_recovery(_BASELINES)
    yield headline_tables(results.summary)[0]._replace(title="baselines")

    robot = build_biped(Morphology())
    finer = ipgym.evaluate_push_recovery(_BASELINES, robot=robot.with_timestep(robot.model.opt.timestep / 4))
    rows = [
        [fine["name"], interval(fine["j50"]), f"{fine['j50']['value'] / usual['j50']['value'] - 1:+.1%}"]
        for usual, fine in zip(results.summary["policies"], finer.summary["policies"], strict=True)
    ]
    yield Table("finer step", ["policy", "J50 at 1.25 ms, N s (95%)", "against 5 ms"], rows)
