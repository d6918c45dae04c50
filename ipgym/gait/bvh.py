"""Reading and writing Biovision hierarchy files."""

import io
from pathlib import Path

import numpy as np

from ipgym.core.files import write_text
from ipgym.gait.animation import AXES, Animation, Joint
from ipgym.gait.lines import FRAME_RATES, MOST_JOINTS, Lines

END_SITE = "End Site"

_CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation") for axis in AXES]


def read_bvh(path: Path) -> Animation:
    lines = Lines(path)
    _expect(lines, "HIERARCHY")
    joints, width = _read_hierarchy(lines)
    _expect(lines, "MOTION")
    (frames,) = lines.numbers(_expect(lines, "Frames:"), 1, "Frames:")
    if frames < 1 or not frames.is_integer():
        raise lines.fault(f"Frames: must be a whole number, 1 or more; got {frames:g}")
    (period,) = lines.numbers(_expect(lines, "Frame Time:"), 1, "Frame Time:")
    slowest, fastest = FRAME_RATES
    if not 1 / fastest <= period <= 1 / slowest:
        raise lines.fault(f"Frame Time: must be from {1 / fastest:g} to {1 / slowest:g} s; got {period:g}")
    lines.check_duration(frames, period)

    rows = [
        np.array(lines.numbers(lines.take(f"frame {frame} of {frames:.0f}"), width, f"frame {frame}"))
        for frame in range(1, int(frames) + 1)
    ]
    if lines.peek():
        lines.take("")
        raise lines.fault(f"there is more after the {frames:.0f} frames that Frames: declares")
    return Animation(joints, np.array(rows), period)


def write_bvh(path: Path, animation: Animation) -> None:
    """The joints must be in depth-first order, and the columns in theirs: shifts, then turns in degrees."""
    text, depth = io.StringIO(), 0

    def close(down_to: int) -> None:
        text.writelines("\t" * level + "}\n" for level in reversed(range(down_to, depth)))

    text.write("HIERARCHY\n")
    for index, joint in enumerate(animation.joints):
        level = len(animation.lineage(index)) - 1
        close(level)
        depth, indent = level + 1, "\t" * level
        heading = END_SITE if joint.name == END_SITE else f"{'JOINT' if level else 'ROOT'} {joint.name}"
        offset = " ".join(f"{value:.4f}" for value in joint.offset)
        text.write(f"{indent}{heading}\n{indent}{{\n{indent}\tOFFSET {offset}\n")
        channels = [_CHANNELS[axis] for axis in joint.shifts] + [
            _CHANNELS[3 + axis] for axis, _ in joint.turns
        ]
        if channels:
            text.write(f"{indent}\tCHANNELS {len(channels)} {' '.join(map(str.capitalize, channels))}\n")
    close(0)
    text.write(f"MOTION\nFrames: {len(animation.channels)}\nFrame Time: {animation.period:.8f}\n")
    np.savetxt(text, animation.channels, "%.4f")
    write_text(path, text.getvalue())


def _expect(lines: Lines, start: str) -> list[str]:
    """The words of the next line that follow `start`."""
    line = " ".join(lines.take(start)).replace(" :", ":")
    if not line.lower().startswith(start.lower()):
        raise lines.fault(f"expected {start!r}; got {line[:40]!r}")
    return line[len(start) :].split()


def _read_hierarchy(lines: Lines) -> tuple[list[Joint], int]:
    """The joints, and the number of their channels."""
    joints: list[Joint] = []
    open_joints: list[int] = []
    width = 0
    while open_joints or not joints:
        words = lines.take("the hierarchy is complete")
        keyword = words[0].upper()
        if keyword == "}" and open_joints:
            open_joints.pop()
        elif keyword == "CHANNELS" and open_joints:
            width += _add_channels(lines, words[1:], joints[open_joints[-1]], width)
        elif keyword in (("JOINT", "END") if joints else ("ROOT",)):
            joints.append(_open_joint(lines, words, open_joints[-1] if joints else None))
            open_joints.append(len(joints) - 1)
        else:
            expected = "CHANNELS, JOINT, End Site or }" if joints else "ROOT"
            raise lines.fault(f"expected {expected}; got {words[0][:40]!r}")
        if len(joints) > MOST_JOINTS:
            raise lines.fault(f"a skeleton may have {MOST_JOINTS} joints, and this has more")
    return joints, width


def _open_joint(lines: Lines, words: list[str], parent: int | None) -> Joint:
    name = END_SITE if words[0].upper() == "END" else " ".join(word for word in words[1:] if word != "{")
    if words[-1] != "{":
        _expect(lines, "{")
    return Joint(name, parent, lines.vector(_expect(lines, "OFFSET"), "OFFSET"))


def _add_channels(lines: Lines, words: list[str], joint: Joint, first_column: int) -> int:
    names = words[1:]
    if words[:1] != [str(len(names))]:
        raise lines.fault(f"CHANNELS must start with the number of the names after it, which is {len(names)}")
    for column, name in enumerate(names, first_column):
        if name.lower() not in _CHANNELS:
            raise lines.fault(f"a channel is named like Xposition or Zrotation; got {name[:40]!r}")
        is_turn, axis = divmod(_CHANNELS.index(name.lower()), 3)
        if is_turn:
            joint.turns.append((axis, column))
        else:
            joint.shifts[axis] = column
    return len(names)
