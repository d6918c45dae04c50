"""A database of single steps, and its file."""

import dataclasses
import functools
import hashlib
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ipgym.core.errors import InputError
from ipgym.core.files import ARCHIVE_ERRORS, atomic_path, check_format, make_folder
from ipgym.core.records import Array
from ipgym.gait.motion import SUFFIXES, USUAL_READING, Motion, Reading, read_clip
from ipgym.gait.poses import ANGLES
from ipgym.gait.steps import SAMPLES, walk_of

FORMAT_VERSION = 1

Skipped = Callable[[InputError], None]

_SHAPES = {
    "poses": (SAMPLES, len(ANGLES)),
    "plane": (SAMPLES, 2),
    "durations": (),
    "lengths": (),
    "clips": (),
}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Database:
    """Each array has a row for each step. The left leg leads in all, and the body is of the usual size."""

    poses: Array
    plane: Array
    durations: Array
    lengths: Array
    clips: Array
    """The name of the clip or the policy that made the step."""

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, steps: Array) -> "Database":
        """Some of the steps, by a mask or by their numbers."""
        return Database(**{name: getattr(self, name)[steps] for name in _SHAPES})

    def __repr__(self) -> str:
        return f"Database({len(self)} steps)"

    @functools.cached_property
    def tree(self) -> KDTree:
        """Of the samples of all steps, in the plane."""
        return KDTree(self.plane.reshape(-1, 2))

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.poses.tobytes()).hexdigest()[:12]

    def save(self, path: str | os.PathLike[str]) -> None:
        make_folder(Path(path).parent)
        with atomic_path(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, format_version=FORMAT_VERSION, **{name: getattr(self, name) for name in _SHAPES})


def build_database(folder: str | os.PathLike[str], reading: Reading = USUAL_READING) -> Database:
    """The steps of all the clips below a folder. Each clip that cannot be used gives a warning."""
    errors: list[InputError] = []
    parts = list(steps_in(Path(folder), errors.append, reading))
    for error in errors:
        warnings.warn(f"skipped: {error}", stacklevel=2)
    return join(parts)


def load_database(source: "str | os.PathLike[str] | Database") -> Database:
    """The file that `ipgym gait build` or `Database.save` wrote. From a folder of clips, one is built."""
    if isinstance(source, Database):
        return source
    if not isinstance(source, str | os.PathLike) or not (path := Path(source)).exists():
        raise InputError(f"there is no database file or folder of clips at {source}")
    if path.is_dir():
        return build_database(path)
    damaged = InputError(f"{path} is not a whole gait database: make one with `ipgym gait build FOLDER`")
    try:
        with path.open("rb") as file, np.load(file) as content:
            check_format(path, {"format_version": content["format_version"].item()}, FORMAT_VERSION)
            arrays = {name: content[name] for name in _SHAPES}
        steps = len(arrays["clips"])
        is_finite = all(np.isfinite(array).all() for name, array in arrays.items() if name != "clips")
    except (InputError, PermissionError):
        raise
    except ARCHIVE_ERRORS:
        raise damaged from None
    if not (steps and is_finite and all(arrays[n].shape == (steps, *shape) for n, shape in _SHAPES.items())):
        raise damaged
    return Database(**arrays)


def steps_of(motion: Motion) -> Database:
    parts = []
    for walk in map(walk_of, motion.takes()):
        if walk.steps:
            durations, lengths = (
                walk.period * np.ptp(walk.steps, axis=1),
                np.ptp(walk.sampled(walk.travel), axis=1),
            )
            parts.append(
                Database(*walk.left_leading(), durations, lengths, np.full(len(lengths), motion.name))
            )
    if not parts:
        raise InputError(f"{motion.name} has no whole step of forward walking")
    return join(parts)


def join(parts: Sequence[Database]) -> Database:
    if not parts:
        raise InputError("there is no step to make a database of")
    return Database(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in _SHAPES})


def steps_in(path: Path, skipped: Skipped, reading: Reading = USUAL_READING) -> Iterator[Database]:
    """The steps of a clip, or of each one below a folder.

    `skipped` is told of each clip that cannot be used, and the others still load.
    """
    for clip in _clips_in(path):
        try:
            yield steps_of(read_clip(clip, reading))
        except InputError as error:
            skipped(error)


def _clips_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("[!.]*") if file.suffix.lower() in SUFFIXES and file.is_file())
    if not (clips := sorted(files)):
        raise InputError(f"there is no {' or '.join(SUFFIXES)} file in {path}")
    return clips
