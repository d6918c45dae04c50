"""`ipgym sweep`: a training study over variants and seeds."""

from pathlib import Path

from tyro.conf import Positional

from ipgym.core.errors import InputError


def main(
    study: Positional[Path], out: Path | None = None, jobs: int | None = None, ray: str | None = None
) -> None:
    """Train and evaluate each variant of a study at each seed. Run it again to resume.

    Args:
        study: A TOML file of seeds and variants.
        out: The folder for the runs and their summary. By default runs/NAME, where NAME is the file's.
        jobs: The number of runs in parallel. By default, one for each core.
        ray: The address of a Ray cluster to run on, instead of this machine.
    """
    from ipgym.core.folders import lock_folder
    from ipgym.learning.studies import summary
    from ipgym.learning.studies.study import read_comparisons, read_study
    from ipgym.learning.studies.sweep import sweep

    runs, folder = read_study(study), out or Path("runs", study.stem)
    comparisons = read_comparisons(study)
    with lock_folder(folder):
        failures = sweep(runs, folder, ray, jobs, lambda line: print(line, flush=True))
        if outcomes := summary.read_outcomes(runs, folder):
            summary.write_summary(outcomes, folder, comparisons)
    if outcomes:
        for table in summary.tables(outcomes, comparisons):
            print(f"\n{table.text()}")
        for warning in summary.warnings_of(outcomes, comparisons):
            print(f"WARNING: {warning}")
        print(f"\nThe summary is {folder / summary.SUMMARY}")
    if failures:
        causes = "; ".join(f"{name}: {error}" for name, error in failures.items())
        raise InputError(f"{len(failures)} of {len(runs)} runs failed, and the rest are kept. {causes}")
