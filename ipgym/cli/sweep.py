"""`ipgym sweep`"""

from pathlib import Path

import tyro

from ipgym.core.errors import InputError


def main(
    study: tyro.conf.Positional[Path],
    out: Path | None = None,
    jobs: int | None = None,
    ray: str | None = None,
) -> None:
    """Train and evaluate each variant of a study at each seed. Run it again to go on where it stopped.

    Args:
        study: A TOML file of seeds and variants.
        out: The folder for the runs and their summary. runs/NAME if not given, after the file.
        jobs: How many runs go at once. One for each core if not given.
        ray: The address of a Ray cluster, in the place of this machine's cores.
    """
    from ipgym.learning.studies import summary
    from ipgym.learning.studies.study import read_study
    from ipgym.learning.studies.sweep import sweep

    planned, folder = read_study(study), out or Path("runs", study.stem)
    faults = sweep(planned, folder, ray, jobs, lambda line: print(line, flush=True))
    if outcomes := summary.finished(planned, folder):
        summary.write_summary(outcomes, folder)
        for table in summary.tables(outcomes):
            print(f"\n{table.text()}")
        for warning in summary.warnings_of(outcomes):
            print(f"WARNING: {warning}")
        print(f"\nThe summary is {folder / summary.SUMMARY}")
    if faults:
        causes = "; ".join(f"{name}: {fault}" for name, fault in faults.items())
        raise InputError(f"{len(faults)} of {len(planned)} runs failed, and the rest are kept. {causes}")
