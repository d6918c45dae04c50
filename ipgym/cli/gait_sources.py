"""Loading the steps that `ipgym gait` works on, from motion capture clips, databases and policies."""

import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import tyro

from ipgym.core.errors import InputError
from ipgym.core.files import read_toml

if TYPE_CHECKING:
    from ipgym.gait.database import Database
    from ipgym.gait.motion import Reading


@tyro.conf.configure(tyro.conf.OmitArgPrefixes)
@dataclasses.dataclass(frozen=True)
class ClipFlags:
    """How motion capture clips are read."""

    joints: Path | None = None
    """A TOML file that maps joints to the clip's own names for them, as in: left_knee = "Bone07"."""
    leg_length: float = 0.84
    """The subject's leg length from hip to ankle, in m."""
    amc_rate: float = 120
    """The frame rate of AMC files, in Hz."""

    def reading(self) -> "Reading":
        from ipgym.gait.motion import Reading

        return Reading(read_toml(self.joints) if self.joints else {}, self.leg_length, self.amc_rate)


@tyro.conf.configure(tyro.conf.OmitArgPrefixes)
@dataclasses.dataclass(frozen=True)
class RecordingFlags:
    """How a policy's walks are recorded."""

    env: str | None = None
    """The env id, which selects the robot. By default, the one that each policy needs."""
    robot: Path | None = None
    """Your own robot: its MJCF file, or its description from `ipgym inspect`."""
    speeds: tuple[float, ...] | None = None
    """The commanded speeds in m/s, one for each walk. By default 0.4 to 1 for build, and 0.6 for plot."""
    seconds: float = 6.0
    """How long each walk lasts after it has settled, in s."""
    normalize: Path | None = None
    """The VecNormalize file of an SB3 .zip, if it is not in the same folder."""
    options: Path | None = None
    """A TOML file of the observations, history, control and control_hz of each .zip and factory."""
    allow_imports: bool = False
    """Let run folders import the observation functions that they name. This runs their code."""


def load_steps(sources: Sequence[str], clips: ClipFlags, recording: RecordingFlags) -> dict[str, "Database"]:
    """A database of each source's steps. An unusable walk is reported and skipped, and the rest are kept."""
    from ipgym.evaluation.motion_capture import BASELINES
    from ipgym.gait.database import join_databases

    walks = {source: _load_walks(source, clips, recording) for source in sources or BASELINES}
    if not any(walks.values()):
        raise InputError(f"there is no usable step in {', '.join(walks)}")
    return {source: join_databases(parts) for source, parts in walks.items() if parts}


def _load_walks(source: str, clips: ClipFlags, recording: RecordingFlags) -> list["Database"]:
    """The steps of each walk in one source. A policy is run to record them."""
    from ipgym.cli.entries import make_entries
    from ipgym.evaluation.env_choice import choose_env_and_robot, trained_robot
    from ipgym.evaluation.motion_capture import SPEEDS, record_walks
    from ipgym.gait.database import load_database, read_steps
    from ipgym.gait.motion import SUFFIXES
    from ipgym.policies.run_folder import METADATA
    from ipgym.policies.source import FileSource, UnknownSource, resolve_policy

    policy = resolve_policy(source)
    path, suffix = policy.path if isinstance(policy, FileSource) else None, Path(source).suffix.lower()
    if suffix == ".npz":
        return [load_database(path or source)]
    if suffix in (*SUFFIXES, ".asf") or (path and path.is_dir() and not (path / METADATA).exists()):
        return list(read_steps(path or Path(source), _report_skipped, clips.reading()))
    if isinstance(policy, UnknownSource):
        raise InputError(
            f"there is no folder, file or policy called {source}; `ipgym list` names the policies"
        )
    (entry,) = make_entries([policy], recording.normalize, recording.options)
    env_id, robot = choose_env_and_robot([entry], recording.env, recording.robot)
    settings = (recording.speeds or SPEEDS, recording.seconds, robot or trained_robot(entry))
    return list(record_walks(entry, env_id, _report_skipped, *settings, recording.allow_imports))


def _report_skipped(error: InputError) -> None:
    print(f"ipgym: skipped: {error}", file=sys.stderr)
