"""Reading Acclaim files: a skeleton (ASF) and its motion (AMC). A bone becomes the joint at its near end."""

import dataclasses
import re
from pathlib import Path

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.gait.animation import AXES, Animation, Joint, euler_matrix
from ipgym.gait.line_reader import MAX_JOINTS, LineReader

_DOFS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")
_ANGLE_UNITS = {"deg": np.pi / 180, "rad": 1.0}
# Comments, brackets and commas. A comma between digits is left for an error, since it may be a decimal one.
_BLANK = re.compile(r"#.*|[()]|(?<!\d),|,(?!\d)")


@dataclasses.dataclass
class _Bone:
    """A bone as the ASF file describes it, in the file's units. `dofs` are its degrees of freedom."""

    direction: Array = dataclasses.field(default_factory=lambda: np.zeros(3))
    length: float = 0.0
    axis: Array = dataclasses.field(default_factory=lambda: np.zeros(3))
    axis_order: str = AXES
    dofs: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class _Skeleton:
    """The bones of an ASF file, their parents, and the radians in one unit of its angles.

    `position` and `orientation`, whose angles apply in `orientation_order`, offset the whole motion.
    """

    bones: dict[str, _Bone] = dataclasses.field(default_factory=lambda: {"root": _Bone()})
    parents: dict[str, str | None] = dataclasses.field(default_factory=lambda: {"root": None})
    angle_unit: float = np.pi / 180
    position: Array = dataclasses.field(default_factory=lambda: np.zeros(3))
    orientation: Array = dataclasses.field(default_factory=lambda: np.zeros(3))
    orientation_order: str = AXES

    def rotation(self, angles: Array, order: str) -> Array:
        """The matrix of angles about the fixed x, y and z axes, which apply in this order."""
        return euler_matrix([(axis, self.angle_unit * angles[axis]) for axis in map(AXES.index, order[::-1])])


def read_amc(path: Path, period: float) -> Animation:
    """Read an AMC file, with the ASF skeleton beside it.

    The caller gives `period`, the seconds between frames, since neither file states it.
    """
    reader = LineReader(path, _BLANK)
    skeleton = _read_asf(_find_skeleton(path))
    joints, columns = _build_joints(skeleton)
    unit = skeleton.angle_unit
    while reader.peek().startswith(":"):
        unit = {":degrees": np.pi / 180, ":radians": 1.0}.get(reader.next_words("")[0].lower(), unit)
    first = _frame_number(reader)
    rows = [_read_frame(reader, columns, first)]
    while reader.peek():
        if (number := _frame_number(reader)) != first + len(rows):
            raise reader.error(f"expected frame {first + len(rows)}; got frame {number}")
        rows.append(_read_frame(reader, columns, number))
        reader.check_duration(len(rows), period)
    return _with_root_offset(Animation(joints, np.array(rows), period, unit), skeleton)


def _with_root_offset(motion: Animation, skeleton: _Skeleton) -> Animation:
    """The motion, turned about the origin by the root's `orientation` and then moved by its `position`."""
    if not (skeleton.position.any() or skeleton.orientation.any()):
        return motion
    turn, width = (
        skeleton.rotation(skeleton.orientation, skeleton.orientation_order),
        motion.channels.shape[1],
    )
    joints = [
        dataclasses.replace(joint, offset=turn @ joint.offset, basis=turn @ joint.basis, tip=turn @ joint.tip)
        for joint in motion.joints
    ]
    joints[0].translations = {axis: width + axis for axis in range(3)}
    path = motion.local_offsets(0) @ turn.T + skeleton.position
    return dataclasses.replace(motion, joints=joints, channels=np.hstack([motion.channels, path]))


def _find_skeleton(path: Path) -> Path:
    """The ASF file for an AMC file: of the same name, of its subject's name, or the only one beside it."""
    skeletons = {file.stem: file for file in path.parent.glob("*.[aA][sS][fF]") if file.name[0] != "."}
    subject = path.stem.partition("_")[0]
    only = next(iter(skeletons.values())) if len(skeletons) == 1 else None
    if found := skeletons.get(path.stem) or skeletons.get(subject) or only:
        return found
    raise InputError(f"{path} needs its skeleton: put it in the same folder, as {subject}.asf")


def _frame_number(reader: LineReader) -> int:
    words = reader.next_words("the first frame")
    if len(words) != 1 or not words[0].isdecimal() or len(words[0]) > 12:
        raise reader.error(f"expected a frame's number; got {' '.join(words)[:40]!r}")
    return int(words[0])


def _read_frame(reader: LineReader, columns: dict[str, range], number: int) -> Array:
    """One frame's channel values. It must have a line for each bone that moves, in any order."""
    row, missing = np.zeros(sum(map(len, columns.values()))), dict(columns)
    while missing:
        name, *values = reader.next_words(f"frame {number} has {next(iter(missing))}")
        if name not in missing:
            raise reader.error(f"frame {number} still needs {', '.join(missing)}; got {name[:40]!r}")
        span = missing.pop(name)
        row[span.start : span.stop] = reader.numbers(values, len(span), name)
    return row


def _build_joints(skeleton: _Skeleton) -> tuple[list[Joint], dict[str, range]]:
    """The joints, and the channel columns of each bone that moves."""
    joints, columns, width = [], {}, 0
    index = {name: position for position, name in enumerate(skeleton.parents)}
    for name, parent in skeleton.parents.items():
        bone, above = skeleton.bones[name], skeleton.bones[parent] if parent else _Bone()
        dof_columns = {dof: column for column, dof in enumerate(bone.dofs, width)}
        joint = Joint(name, index[parent] if parent else None, above.direction * above.length)
        channels = [(dof[0], AXES.index(dof[1]), column) for dof, column in dof_columns.items() if dof != "l"]
        joint.translations = {axis: column for kind, axis, column in channels if kind == "t" and not parent}
        joint.rotations = [(axis, column) for kind, axis, column in reversed(channels) if kind == "r"]
        joint.basis = skeleton.rotation(bone.axis, bone.axis_order)
        joint.tip = bone.direction * bone.length
        joints.append(joint)
        if bone.dofs:
            columns[name] = range(width, width := width + len(bone.dofs))
    return joints, columns


def _read_asf(path: Path) -> _Skeleton:
    reader, skeleton = LineReader(path, _BLANK), _Skeleton()
    section, bone = "", _Bone()
    while True:
        words = reader.next_words("the end of :hierarchy")
        keyword = words[0].lower()
        if keyword.startswith(":"):
            section = keyword
        elif section == ":units" and keyword == "angle":
            if (unit := words[-1].lower()[:3]) not in _ANGLE_UNITS:
                raise reader.error(f"the angle's unit must be deg or rad; got {words[-1][:40]!r}")
            skeleton.angle_unit = _ANGLE_UNITS[unit]
        elif section == ":root":
            _set_root_field(reader, skeleton, keyword, words[1:])
        elif section == ":bonedata":
            bone = _Bone() if keyword == "begin" else bone
            skeleton.bones |= {words[-1]: bone} if keyword == "name" else {}
            _set_bone_field(reader, bone, keyword, words[1:])
        elif section == ":hierarchy" and keyword == "end":
            return skeleton
        elif section == ":hierarchy" and keyword != "begin":
            _attach(reader, skeleton, words[0], words[1:])


def _set_root_field(reader: LineReader, skeleton: _Skeleton, keyword: str, words: list[str]) -> None:
    """Apply one line of the :root section. Other keywords are ignored."""
    if keyword == "order":
        _set_bone_field(reader, skeleton.bones["root"], "dof", words)
    elif keyword == "axis":
        skeleton.orientation_order = _axis_order(reader, words)
    elif keyword in ("position", "orientation"):
        setattr(skeleton, keyword, reader.vector(words, keyword))


def _axis_order(reader: LineReader, words: list[str]) -> str:
    if sorted(order := "".join(words).lower()) != list(AXES):
        raise reader.error("axis must end with an order, such as XYZ")
    return order


def _set_bone_field(reader: LineReader, bone: _Bone, keyword: str, words: list[str]) -> None:
    """Set the field of `bone` that one line of the ASF file gives. Other keywords are ignored."""
    if keyword == "direction":
        bone.direction = reader.vector(words, keyword)
    elif keyword == "length":
        (bone.length,) = reader.numbers(words, 1, keyword)
    elif keyword == "axis":
        bone.axis, bone.axis_order = reader.vector(words[:3], keyword), _axis_order(reader, words[3:])
    elif keyword == "dof":
        bone.dofs = [word.lower() for word in words]
        if not set(bone.dofs) <= set(_DOFS):
            raise reader.error(f"the freedoms are {', '.join(_DOFS)}; got {' '.join(words)[:40]!r}")


def _attach(reader: LineReader, skeleton: _Skeleton, parent: str, children: list[str]) -> None:
    """Apply one line of the :hierarchy section."""
    if parent not in skeleton.parents:
        raise reader.error(f"{parent[:40]!r} has not been attached to the root by an earlier line")
    for child in children:
        if child not in skeleton.bones or child in skeleton.parents:
            raise reader.error(f"{child[:40]!r} must be a bone of :bonedata that has no parent yet")
        skeleton.parents[child] = parent
    if len(skeleton.parents) > MAX_JOINTS:
        raise reader.error(f"a skeleton may have {MAX_JOINTS} joints, and this has more")
