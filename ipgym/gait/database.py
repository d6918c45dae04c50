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
from ipgym.gait.motion import DEFAULT_READING, SUFFIXES, Motion, Reading, read_clip
from ipgym.gait.poses import ANGLES
from ipgym.gait.steps import SAMPLES, find_steps

FORMAT_VERSION = 1

SkipCallback = Callable[[InputError], None]
"""Is called with the error of each clip that cannot be used."""

# The shape of each of a `Database`'s arrays, for one step.
_SAMPLED_SHAPES = {"poses": (SAMPLES, len(ANGLES)), "plane": (SAMPLES, 2)}
_SHAPES = {**_SAMPLED_SHAPES, "durations": (), "lengths": (), "clips": ()}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Database:
    """Single steps of walking, each from one passing of the thighs to the next.

    Every step is mirrored so that the left leg leads, scaled to legs of 0.84 m from hip to ankle, and sampled
    at 33 evenly spaced times. `len` gives the number of steps.

    Attributes:
        poses: (steps, samples, angles): the `ANGLES` of each sample, in rad.
        plane: (steps, samples, 2): each sample in the phase plane of the thighs, in rad. That is the left
            thigh's angle minus the right's, and its rate times 0.145 s.
        durations: (steps,): in s.
        lengths: (steps,): how far the pelvis goes forward, in m.
        clips: (steps,): the name of the clip or the policy that made the step.

    Example:
        >>> from ipgym.gait import build_database
        >>> people = build_database("clips")
        >>> long_steps = people[people.lengths > 0.6]
        >>> long_steps.poses.shape[1:]
        (33, 26)
    """

    poses: Array
    plane: Array
    durations: Array
    lengths: Array
    clips: Array

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, steps: Array) -> "Database":
        """Select some of the steps.

        Args:
            steps: A boolean mask, or an array of indices.

        Returns:
            A database of those steps.
        """
        return Database(**{name: getattr(self, name)[steps] for name in _SHAPES})

    def __repr__(self) -> str:
        return f"Database({len(self)} steps)"

    @functools.cached_property
    def tree(self) -> KDTree:
        """A k-d tree of the samples of all steps, in the phase plane."""
        return KDTree(self.plane.reshape(-1, 2))

    @property
    def fingerprint(self) -> str:
        """Twelve hexadecimal digits of a hash of the poses, which tell one database from another."""
        return hashlib.sha256(self.poses.tobytes()).hexdigest()[:12]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the database as an .npz file, which `load_database` reads.

        Args:
            path: The file, which is replaced if it exists. Its folder is made if need be.
        """
        make_folder(Path(path).parent)
        with atomic_path(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, format_version=FORMAT_VERSION, **{name: getattr(self, name) for name in _SHAPES})


def build_database(folder: str | os.PathLike[str], reading: Reading = DEFAULT_READING) -> Database:
    """Cut all the motion capture clips below a folder into steps.

    Each clip that cannot be used gives a warning, and the others still load.

    Args:
        folder: Is searched, with its subfolders, for BVH and AMC files. It may also be one clip.
        reading: Joint names, leg length and frame rate, where the files do not state them.

    Returns:
        The database of their steps.

    Raises:
        InputError: If there is no clip, or no whole step of forward walking in any.

    Example:
        >>> from ipgym.gait import build_database
        >>> people = build_database("clips")
        >>> people.save("people.npz")
    """
    errors: list[InputError] = []
    parts = list(read_steps(Path(folder), errors.append, reading))
    for error in errors:
        warnings.warn(f"skipped: {error}", stacklevel=2)
    return join_databases(parts)


def load_database(source: "str | os.PathLike[str] | Database") -> Database:
    """Load a database of steps.

    Args:
        source: A file that `ipgym gait build` or `Database.save` wrote, or a folder of clips from which to
            build one. A `Database` is returned as it is.

    Returns:
        The database.

    Raises:
        InputError: If the file is missing, damaged or of an unknown format version.

    Example:
        >>> from ipgym.gait import load_database
        >>> load_database("people.npz").plane.shape[1:]
        (33, 2)
    """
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


def extract_steps(motion: Motion) -> Database:
    """The database of one motion's steps. Raises `InputError` if it has none."""
    parts = []
    for walk in map(find_steps, motion.takes()):
        if walk.steps:
            durations = walk.period * np.ptp(walk.steps, axis=1)
            lengths = np.ptp(walk.sampled(walk.travel), axis=1)
            clips = np.full(len(lengths), motion.name)
            parts.append(Database(*walk.left_leading(), durations, lengths, clips))
    if not parts:
        raise InputError(f"{motion.name} has no whole step of forward walking")
    return join_databases(parts)


def join_databases(parts: Sequence[Database]) -> Database:
    """Concatenate databases. Raises `InputError` if there are none."""
    if not parts:
        raise InputError("there is no step to make a database of")
    return Database(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in _SHAPES})


def read_steps(path: Path, on_skip: SkipCallback, reading: Reading = DEFAULT_READING) -> Iterator[Database]:
    """Yield the steps of a clip, or of each clip below a folder.

    `on_skip` is called for each clip that cannot be used, and the others still load.
    """
    clips = [path]
    if path.is_dir():
        clips = sorted(f for f in path.rglob("[!.]*") if f.suffix.lower() in SUFFIXES and f.is_file())
    if not clips:
        raise InputError(f"there is no {' or '.join(SUFFIXES)} file in {path}")
    for clip in clips:
        try:
            yield extract_steps(read_clip(clip, reading))
        except InputError as error:
            on_skip(error)
