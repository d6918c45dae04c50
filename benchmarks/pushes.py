"""The baselines' push recovery on each body, and on the biped at a finer physics step."""

from collections.abc import Iterator

import ipgym
from ipgym.bodies.builtin import builtin_robot
from ipgym.envs.registration import ROBOTS
from ipgym.evaluation.results.headline import headline_tables
from ipgym.evaluation.results.tables import Table, format_estimate
from ipgym.policies.registry import BASELINES

BASELINES_BY_ENV = {
    f"{stem}-v0": [name for name, baseline in BASELINES.items() if kind in baseline.classes]
    for stem, (kind, _) in ROBOTS.items()
}


def measure() -> Iterator[Table]:
    results = {
        env_id: ipgym.evaluate_push_recovery(names, env_id) for env_id, names in BASELINES_BY_ENV.items()
    }
    tables = {env_id: headline_tables(result.summary)[0] for env_id, result in results.items()}
    rows = [[f"`{env_id}`", *row] for env_id, table in tables.items() for row in table.rows]
    yield Table("baselines", ["env", *tables["IPBiped-v0"].header], rows)

    robot, default = builtin_robot("biped"), results["IPBiped-v0"]
    finer = robot.with_timestep(robot.model.opt.timestep / 4)
    rows = []
    for fine in ipgym.evaluate_push_recovery(["coros", "simbicon"], robot=finer).summary["policies"]:
        j50, default_j50 = fine["j50"]["value"], default[fine["name"]].j50.value
        assert j50 is not None
        assert default_j50 is not None
        change = j50 / default_j50 - 1
        rows.append([fine["name"], format_estimate(fine["j50"]), f"{change:+.1%}"])
    yield Table("finer step", ["policy", "J50 at 1.25 ms, N s (95%)", "against 5 ms"], rows)
