"""Where the steps of `ipgym gait` come from: clips, databases and policies."""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ipgym.cli.evaluate import make_entries
from ipgym.core.errors import InputError
from ipgym.core.files import read_toml


@dataclasses.dataclass(frozen=True)
class Clips:
    """What a clip's file may not say."""

    joints: Path | None = None
    """A TOML file of the joints whose names are not known, as in: left_knee = "Bone07"."""
    leg_length: float = 0.84
    """The walker's, from hip to ankle, in metres."""
    amc_rate: float = 120
    """The frames a second of AMC files."""

    def reading(self) -> Any:
        from ipgym.gait.motion import Reading

        return Reading(read_toml(self.joints) if self.joints else {}, self.leg_length, self.amc_rate)


@dataclasses.dataclass(frozen=True)
class Recording:
    """How a policy is recorded."""

    env: str | None = None
    """The env id, which gives the body. The one that each policy needs if not given."""
    robot: Path | None = None
    """A robot of your own: its MJCF file, or its description."""
    speeds: tuple[float, ...] | None = None
    """The forward commands in m/s, with a walk at each. 0.4 to 1 for build, and 0.6 for plot."""
    seconds: float = 6.0
    """How long each walk is, once it has settled."""
    normalize: Path | None = None
    """The VecNormalize file of a .zip, if it is not beside it."""
    options: Path | None = None
    """A TOML file of the observations, history, control and control_hz of each .zip and factory."""
    allow_imports: bool = False
    """Let run folders import the observation functions that they name."""


def gather(sources: Sequence[str], clips: Clips, recording: Recording) -> dict[str, Any]:
    """A database of each source's steps. A walk that cannot be used is named, and the others still count."""
    from ipgym.evaluation.motion_capture import BASELINES
    from ipgym.gait.database import join

    def skipped(error: InputError) -> None:
        print(f"ipgym: skipped: {error}", file=sys.stderr)

    found = {source: _steps(source, clips, recording, skipped) for source in sources or BASELINES}
    if not any(found.values()):
        raise InputError(f"there is no usable step in {', '.join(found)}")
    return {source: join(parts) for source, parts in found.items() if parts}


def _steps(
    source: str, clips: Clips, recording: Recording, skipped: Callable[[InputError], None]
) -> list[Any]:
    from ipgym.evaluation.env_choice import choose_env_and_robot, trained_robot
    from ipgym.evaluation.motion_capture import SPEEDS, record_steps
    from ipgym.gait.database import load_database, steps_in
    from ipgym.gait.motion import SUFFIXES
    from ipgym.policies.registry import is_named
    from ipgym.policies.run_folder import DESCRIPTION
    from ipgym.policies.source import FileSource, resolve_policy

    found = resolve_policy(source)
    path, suffix = found.path if isinstance(found, FileSource) else None, Path(source).suffix.lower()
    if suffix == ".npz":
        return [load_database(path or source)]
    if suffix in (*SUFFIXES, ".asf") or (path and path.is_dir() and not (path / DESCRIPTION).exists()):
        return list(steps_in(path or Path(source), skipped, clips.reading()))
    if not (path or is_named(source) or ":" in source):
        raise InputError(
            f"there is no folder, file or policy called {source}; `ipgym list` names the policies"
        )
    (entry,) = make_entries([source], recording.normalize, recording.options)
    env_id, robot = choose_env_and_robot([entry], recording.env, recording.robot)
    settings = (recording.speeds or SPEEDS, recording.seconds, robot or trained_robot(entry))
    return list(record_steps(entry, env_id, skipped, *settings, recording.allow_imports))
