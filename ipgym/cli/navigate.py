"""`ipgym navigate`: footstep planning for a crowd."""

import sys
from pathlib import Path

from tyro.conf import Positional

from ipgym.cli.console import progress_bar
from ipgym.core.files import make_folder

_REASONS = {
    "start_in_wall": "the start is inside a wall, or touches one",
    "start_in_hole": "the start is in a hole",
    "start_on_walker": "the start overlaps another walker",
    "unreachable": "the goal is unreachable",
    "no_route_found": "the search for a way to the goal gave up",
    "stuck": "stuck on the way",
    "out_of_time": "still on the way at the scene's time_limit",
}
_MAX_LISTED = 10  # walkers named for each reason


def main(
    scene: Positional[str], out: Path = Path("navigation"), seed: int = 0, video: Path | None = None
) -> None:
    """Plan the footsteps of walkers through a scene. The exit status is 1 if none of them arrives.

    Args:
        scene: A built-in scene (doorway, holes, egress, hallway or boxes), a TOML file or a SteerBench file.
        out: The folder for steps.csv, body.csv, summary.json and paths.png, which replace any that are there.
        seed: Seeds the scene's random placements, and the order in which walkers give way.
        video: Also write this .mp4 or .gif.
    """
    from ipgym.navigation import load_scene, navigate
    from ipgym.navigation.output import save_run
    from ipgym.navigation.pictures import check_video, write_video

    if video:
        check_video(video)
    loaded = load_scene(scene, seed)
    make_folder(out)
    if video:
        make_folder(video.parent)
    with progress_bar() as bar:
        task = bar.add_task(loaded.name, total=len(loaded.trips), note="")
        run = navigate(loaded, seed, lambda done: bar.update(task, completed=done))
    summary = save_run(out, run, seed)
    if video:
        write_video(video, run)
    checks = summary["checker"]
    print(f"{summary['arrived']:,} of {summary['walkers']:,} arrived, in {run.duration:.1f} s.")
    print(
        f"Of {summary['steps']:,} steps, {sum(checks['beyond_limits'].values())} break a limit, "
        f"{checks['in_holes']} land in a hole, {checks['in_walls']} enter a wall and "
        f"{checks['overlapping']} overlap another walker.\nThe results are in {out}"
    )
    for outcome, numbers in summary["not_arrived"].items():
        noun, listed = "walkers" if len(numbers) > 1 else "walker", ", ".join(map(str, numbers[:_MAX_LISTED]))
        more = f" and {len(numbers) - _MAX_LISTED:,} more" if len(numbers) > _MAX_LISTED else ""
        print(f"{noun} {listed}{more}: {_REASONS[outcome]}", file=sys.stderr)
    if not summary["arrived"]:
        sys.exit(1)
