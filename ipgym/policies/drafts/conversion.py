"""Converting the actions and observations of Isaac Lab's conventions, which mjlab and Unitree share."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

from ipgym.core.toml_text import inline_toml
from ipgym.envs.description.writing import compact_bounds, compact_numbers
from ipgym.policies.drafts.fields import Pair
from ipgym.policies.drafts.reading import Gap, SourceFields
from ipgym.policies.drafts.scene import Scene

GAIT_PHASE = "gait_phase"
"""Stands for `clock_sin` and then `clock_cos`, until the draft is written."""

WRITE_A_TERM = 'Write a built-in term, a "constant" with its value, or your own "file.py:function".'

_WIDTHS = {"base_lin_vel": 3, "base_ang_vel": 3, "projected_gravity": 3, "command": 3, GAIT_PHASE: 2}
_NO_BOUND = 1e9  # A description's bounds are finite.
_SAME_ANGLE = 1e-4  # rad


@dataclasses.dataclass
class Action:
    """Joint position targets: the network's output is scaled, then offset, then clipped."""

    joints: list[str]
    scale: list[float]
    offset: list[float]
    clip: list[Pair] | None = None


@dataclasses.dataclass
class Observation:
    """One term of a source's observation.

    Attributes:
        label: Its name in the source.
        term: Its name in a description, `GAIT_PHASE`, or a gap.
        width: Its elements in one frame, if the source tells.
        joints: Those of a `joint_pos` or a `joint_vel`.
        scale: One factor, or one for each element.
        clip: The bounds of its elements, if any.
        clips_first: Whether those bounds hold before the scaling, and not after it.
        frames: The length of its history, with the present frame.
    """

    label: str
    term: str | Gap
    width: int | None = None
    joints: list[str] | None = None
    scale: Sequence[float] = (1.0,)
    clip: Pair | None = None
    clips_first: bool = True
    frames: int = 1


def add_interface(
    reading: SourceFields, action: Action, terms: list[Observation], pose: Mapping[str, float], layout: str
) -> None:
    """Add the joints, the pose, the action's scale and clip, the terms and the history to a reading."""
    driven = action.joints
    observed = list(dict.fromkeys(joint for term in terms for joint in term.joints or ())) or driven
    if not set(observed) <= set(driven):  # Only a pose for all of both can hold the others' angles.
        observed = list(dict.fromkeys(observed + driven))
    posed = observed if set(observed) > set(driven) else driven
    reading.values |= {
        "joints": driven,
        "observed_joints": None if observed == driven else observed,
        "default_pose": _default_pose(action, pose, posed),
        "action_scale": compact_numbers(action.scale),
        "action_clip": _action_clip(action),
        "history": _history(terms, layout),
        "observations": [_term_table(term, observed, len(driven)) for term in terms],
    }
    if reading.values["action_clip"] is not None and any(term.term == "last_action" for term in terms):
        reading.notes.append(
            f"{reading.source} clips the joint targets, and action_clip has the same bounds in the network's "
            "units. Here last_action is clipped too, and in training it was not: they differ only while the "
            "clip is reached."
        )
    if undriven := [joint for joint in posed if joint not in driven]:
        reading.notes.append(
            f"The network observes {len(undriven)} joints that it does not drive. Those with an actuator are "
            f"held in the default pose: {reading.source} does not say what moved them in training."
        )
    if unposed := {joint: pose[joint] for joint in pose if joint not in posed and pose[joint]}:
        reading.notes.append(
            f"Joints that the network neither drives nor observes are held at 0, but {reading.source} has "
            f"{listing(unposed)}. To hold them there, name a keyframe of that pose as default_pose."
        )


def add_gains(
    reading: SourceFields,
    driven: list[str],
    kp: Mapping[str, float],
    kd: Mapping[str, float],
    scene: Scene | None,
) -> None:
    """Add the PD gains of the driven joints, and of the scene's other actuated joints, to a reading."""
    for key, gains in (("kp", kp), ("kd", kd)):
        reading.values[key] = compact_numbers([gains[joint] for joint in driven])
    if not any(kp[joint] for joint in driven):
        problem = f"Every stiffness in {reading.source} is 0, as with a learned actuator model"
        reading.values["kp"] = reading.values["kd"] = Gap(f"{problem}. Write the robot's PD gains.")

    others = [joint for joint in (scene.actuated if scene else kp) if joint not in driven]
    known = [joint for joint in others if kp.get(joint)]
    if scene and others and known == others:
        held = {key: [gains[joint] for joint in others] for key, gains in (("kp", kp), ("kd", kd))}
        reading.values["held"] = {key: compact_numbers(gains) for key, gains in held.items()}
    elif others:
        advice = "Write { kp = ..., kd = ... } for the joints that the network does not drive, as one number "
        advice += "or a list in the scene's order. They are: " + ", ".join(
            f"{joint} (kp {kp[joint]:g}, kd {kd[joint]:g})" if joint in known else joint for joint in others
        )
        reading.values["held"] = Gap(f"{advice}.", is_unstated=True)


def listing(values: Mapping[str, float]) -> str:
    """Names and numbers for a sentence: "hip = 0.1, knee = 0.3"."""
    return ", ".join(f"{name} = {value:g}" for name, value in values.items())


def _default_pose(action: Action, pose: Mapping[str, float], posed: list[str]) -> list[float] | Gap:
    angles = [pose[joint] for joint in posed]
    offsets = zip(action.joints, action.offset, strict=True)
    if all(abs(offset - pose[joint]) < _SAME_ANGLE for joint, offset in offsets):
        return angles
    return Gap(
        f"The actions' offset, {inline_toml(action.offset)}, is not the default pose that joint_pos is "
        f"measured from, {inline_toml(angles)}. A description has one pose for both. Write the offset here, "
        'and replace joint_pos by your own "file.py:function".'
    )


def _action_clip(action: Action) -> Any:
    """The bounds of the network's output at which the targets reach their own."""
    if action.clip is None:
        return None
    joints = zip(action.clip, action.scale, action.offset, strict=True)
    return _clip([_mapped(clip, 1 / scale if scale else 0, offset) for clip, scale, offset in joints])


def _term_table(source: Observation, observed: list[str], actions: int) -> dict[str, Any]:
    term, width, index = source.term, source.width, None
    if isinstance(term, str):
        expected = len(source.joints) if source.joints else _WIDTHS.get(term, actions)
        if width not in (None, expected):
            problem = f"{source.label} has {width} elements, where {term} has {expected}"
            term = Gap(f"{problem}. Write it with an index, or as several terms. {WRITE_A_TERM}")
        width = width or expected
    if source.joints and source.joints != observed:
        index = [observed.index(joint) for joint in source.joints]
    scales = source.scale if source.clips_first else [1.0]
    return {
        "label": source.label,
        "term": term,
        "index": index,
        "scale": compact_numbers(source.scale),
        "clip": source.clip and _clip([_mapped(source.clip, scale) for scale in scales]),
        "frames": source.frames,
    } | ({"width": width} if width else {})


def _history(terms: list[Observation], layout: str) -> dict[str, Any] | Gap | None:
    lengths = {term.frames for term in terms}
    if len(lengths) > 1:
        return Gap(
            f"The terms have histories of different lengths: {listing({t.label: t.frames for t in terms})}. "
            "A description has one length for all. Wrap the network so that it takes the longest history of "
            "every term, and write { length = ... }."
        )
    length = max(lengths, default=1)
    return {"length": length, "layout": layout, "newest": "last", "fill": "first"} if length > 1 else None


def _mapped(bounds: Pair, factor: float, origin: float = 0.0) -> Pair:
    """The bounds of `(value - origin) * factor`. With a factor of 0 none are needed."""
    if not factor:
        return -math.inf, math.inf
    low, high = sorted(float(f"{(end - origin) * factor:.12g}") for end in bounds)
    return low, high


def _clip(bounds: list[Pair]) -> Any:
    if all(pair == (-math.inf, math.inf) for pair in bounds):
        return None
    lows = [-_NO_BOUND if math.isinf(low) else low for low, _ in bounds]
    return compact_bounds(lows, [_NO_BOUND if math.isinf(high) else high for _, high in bounds])
