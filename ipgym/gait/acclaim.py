"""Reading Acclaim files: a skeleton (ASF) and its motion (AMC). A bone becomes the joint at its near end."""

import dataclasses
from pathlib import Path

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.gait.animation import AXES, Animation, Joint, product
from ipgym.gait.lines import MOST_JOINTS, Lines

_FREEDOMS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")


@dataclasses.dataclass
class _Bone:
    direction: Array = dataclasses.field(default_factory=lambda: np.zeros(3))
    length: float = 0.0
    axis: Array = dataclasses.field(default_factory=lambda: np.zeros(3))
    axis_order: str = AXES
    freedoms: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class _Skeleton:
    bones: dict[str, _Bone] = dataclasses.field(default_factory=lambda: {"root": _Bone()})
    parents: dict[str, str | None] = dataclasses.field(default_factory=lambda: {"root": None})
    angle_unit: float = np.pi / 180


def read_amc(path: Path, period: float) -> Animation:
    """The file does not say how long a frame is."""
    lines = Lines(path)
    skeleton = _read_asf(_skeleton_of(path))
    joints, columns = _joints(skeleton)
    unit = skeleton.angle_unit
    while lines.peek().startswith(":"):
        unit = {":degrees": np.pi / 180, ":radians": 1.0}.get(lines.take("")[0].lower(), unit)
    first = _frame_number(lines)
    rows = [_read_frame(lines, columns, first)]
    while lines.peek():
        if (number := _frame_number(lines)) != first + len(rows):
            raise lines.fault(f"expected frame {first + len(rows)}; got frame {number}")
        rows.append(_read_frame(lines, columns, number))
        lines.check_duration(len(rows), period)
    return Animation(joints, np.array(rows), period, unit)


def _skeleton_of(path: Path) -> Path:
    skeletons = {file.stem: file for file in path.parent.glob("*.[aA][sS][fF]") if file.name[0] != "."}
    subject = path.stem.partition("_")[0]
    only = next(iter(skeletons.values())) if len(skeletons) == 1 else None
    if found := skeletons.get(path.stem) or skeletons.get(subject) or only:
        return found
    raise InputError(f"{path} needs its skeleton: put it in the same folder, as {subject}.asf")


def _frame_number(lines: Lines) -> int:
    words = lines.take("the first frame")
    if len(words) != 1 or not words[0].isdecimal() or len(words[0]) > 12:
        raise lines.fault(f"expected a frame's number; got {' '.join(words)[:40]!r}")
    return int(words[0])


def _read_frame(lines: Lines, columns: dict[str, range], number: int) -> Array:
    row, missing = np.zeros(sum(map(len, columns.values()))), dict(columns)
    while missing:
        name, *values = lines.take(f"frame {number} has {next(iter(missing))}")
        if name not in missing:
            raise lines.fault(f"frame {number} still needs {', '.join(missing)}; got {name[:40]!r}")
        place = missing.pop(name)
        row[place.start : place.stop] = lines.numbers(values, len(place), name)
    return row


def _joints(skeleton: _Skeleton) -> tuple[list[Joint], dict[str, range]]:
    """The joints, and the columns of each bone that moves."""
    joints, columns, width = [], {}, 0
    index = {name: place for place, name in enumerate(skeleton.parents)}
    for name, parent in skeleton.parents.items():
        bone, before = skeleton.bones[name], skeleton.bones[parent] if parent else _Bone()
        own = {freedom: column for column, freedom in enumerate(bone.freedoms, width)}
        axes = [AXES.index(axis) for axis in reversed(bone.axis_order)]
        joints.append(
            Joint(
                name,
                index[parent] if parent else None,
                before.direction * before.length,
                shifts={AXES.index(f[1]): column for f, column in own.items() if f[0] == "t" and not parent},
                turns=[(AXES.index(f[1]), column) for f, column in reversed(own.items()) if f[0] == "r"],
                basis=product([(axis, skeleton.angle_unit * bone.axis[axis]) for axis in axes]),
            )
        )
        if bone.freedoms:
            columns[name] = range(width, width := width + len(bone.freedoms))
    return joints, columns


def _read_asf(path: Path) -> _Skeleton:
    lines, skeleton = Lines(path), _Skeleton()
    section, bone = "", _Bone()
    while True:
        words = lines.take("the end of :hierarchy")
        keyword = words[0].lower()
        if keyword.startswith(":"):
            section = keyword
        elif section == ":units" and keyword == "angle":
            skeleton.angle_unit = 1.0 if words[-1].lower().startswith("rad") else np.pi / 180
        elif section == ":root" and keyword == "order":
            _describe(lines, skeleton.bones["root"], "dof", words[1:])
        elif section == ":bonedata":
            bone = _Bone() if keyword == "begin" else bone
            skeleton.bones |= {words[-1]: bone} if keyword == "name" else {}
            _describe(lines, bone, keyword, words[1:])
        elif section == ":hierarchy" and keyword == "end":
            return skeleton
        elif section == ":hierarchy" and keyword != "begin":
            _attach(lines, skeleton, words[0], words[1:])


def _describe(lines: Lines, bone: _Bone, keyword: str, words: list[str]) -> None:
    if keyword == "direction":
        bone.direction = lines.vector(words, keyword)
    elif keyword == "length":
        (bone.length,) = lines.numbers(words, 1, keyword)
    elif keyword == "axis":
        bone.axis, bone.axis_order = lines.vector(words[:3], keyword), "".join(words[3:]).lower()
        if sorted(bone.axis_order) != list(AXES):
            raise lines.fault("axis must end with an order, such as XYZ")
    elif keyword == "dof":
        bone.freedoms = [word.lower() for word in words]
        if not set(bone.freedoms) <= set(_FREEDOMS):
            raise lines.fault(f"the freedoms are {', '.join(_FREEDOMS)}; got {' '.join(words)[:40]!r}")


def _attach(lines: Lines, skeleton: _Skeleton, parent: str, children: list[str]) -> None:
    if parent not in skeleton.parents:
        raise lines.fault(f"{parent[:40]!r} has not been attached to the root by an earlier line")
    for child in children:
        if child not in skeleton.bones or child in skeleton.parents:
            raise lines.fault(f"{child[:40]!r} must be a bone of :bonedata that has no parent yet")
        skeleton.parents[child] = parent
    if len(skeleton.parents) > MOST_JOINTS:
        raise lines.fault(f"a skeleton may have {MOST_JOINTS} joints, and this has more")
