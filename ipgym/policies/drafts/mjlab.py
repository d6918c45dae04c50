"""Reading the metadata that mjlab stores in an ONNX file.

Each list is comma-separated, to three decimals, and a list inside a list is separated by semicolons. The
pose is for all of `joint_names`, the gains for the actuated ones, and the scale for the driven ones.
"""

import math
from collections.abc import Mapping
from typing import Any

from ipgym.core.errors import InputError, check_count
from ipgym.core.toml_text import inline_toml
from ipgym.policies.drafts import fields
from ipgym.policies.drafts.conversion import WRITE_A_TERM, Action, Observation, add_gains, add_interface
from ipgym.policies.drafts.reading import Gap, SourceFields
from ipgym.policies.drafts.scene import Scene

_REQUIRED = ("joint_names", "joint_stiffness", "joint_damping", "default_joint_pos", "observation_names")
_OF_TERMS = "observation_terms_"
_TERM_KEYS = [_OF_TERMS + key for key in ("scale", "clip", "history_length", "flatten_history_dim")]
_OTHER_KEYS = ("action_scale", "command_names", "run_path")
_TERMS = {
    **{
        name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "joint_pos", "joint_vel")
    },
    **dict.fromkeys(["actions", "last_action"], "last_action"),
    **dict.fromkeys(["command", "velocity_commands"], "command"),
    "joint_pos_rel": "joint_pos",
    "joint_vel_rel": "joint_vel",
}
_VELOCITY_COMMANDS = ("twist", "base_velocity")


def read_mjlab(
    metadata: Mapping[str, str], outputs: int | None, scene: Scene | None, config: Mapping[str, Any]
) -> SourceFields:
    """Read mjlab's metadata.

    Args:
        metadata: The ONNX file's.
        outputs: The width of the network's output, if it is fixed.
        scene: The scene, if one was given.
        config: What a config says, if any. It names the joints where the metadata only counts them.
    """
    fields.table("mjlab's metadata", metadata, *_REQUIRED)
    reading = SourceFields("the network's metadata", "mjlab")
    reading.notes += fields.unread(reading.source, metadata, [*_REQUIRED, *_TERM_KEYS, *_OTHER_KEYS])
    joints = fields.names("joint_names", _split(metadata["joint_names"]))
    pose = fields.by_joint("default_joint_pos", _floats(metadata, "default_joint_pos"), joints)
    kp = fields.numbers("joint_stiffness", _floats(metadata, "joint_stiffness"), low=0)
    kd = fields.numbers("joint_damping", _floats(metadata, "joint_damping"), len(kp), 0)
    if len(kp) > len(joints):
        raise InputError(f"joint_stiffness has {len(kp)} values for {len(joints)} joint_names")
    scale = fields.numbers("action_scale", _floats({"action_scale": "1", **metadata}, "action_scale"))

    count = len(scale) if len(scale) > 1 else outputs or len(kp)
    actuated = joints if len(kp) == len(joints) or not scene else [j for j in joints if j in scene.actuated]
    driven = _named(config, "joints", joints)
    known = next((choice for choice in (joints, actuated, driven) if len(choice) == count), None)
    if count > len(joints):
        raise InputError(f"the network has {count} actions, and its metadata only {len(joints)} joint_names")
    action_joints = known or joints[:count]
    scale = scale if len(scale) > 1 else scale * count
    observed = (
        joints if count == len(joints) else _named(config, "observed_joints", joints) or driven or joints
    )
    terms, layout = _terms(metadata, observed, reading)
    add_interface(
        reading, Action(action_joints, scale, [pose[j] for j in action_joints]), terms, pose, layout
    )

    values = reading.values
    if known and len(actuated) == len(kp) and set(known) <= set(actuated):
        stiffness, damping = (dict(zip(actuated, gains, strict=True)) for gains in (kp, kd))
        add_gains(reading, known, stiffness, damping, scene)
    else:
        for key, gains in (("kp", kp), ("kd", kd)):
            advice = f"Write those of the driven joints. The actuated joints have {inline_toml(gains)}."
            values[key] = Gap(advice, is_unstated=True)
    if set(kp) == {1} and not any(kd):
        problem = (
            "The metadata has kp = 1 and kd = 0, as mjlab writes for a motor whose PD control is in Python"
        )
        values["kp"] = values["kd"] = Gap(f"{problem}. Write the gains of the robot's config.", True)
    if known is None:
        problem = f"The network drives {count} of the {len(joints)} observed_joints, and does not say which"
        values["joints"] = Gap(f"{problem}. Write their names.", is_unstated=True)
        values |= {"observed_joints": joints, "default_pose": list(pose.values())}
    _drop_unstated(metadata, reading)
    return reading


def _named(config: Mapping[str, Any], key: str, joints: list[str]) -> list[str]:
    """A config's list of joints, if it has one and the metadata knows them all."""
    names = config.get(key)
    return names if isinstance(names, list) and set(names) <= set(joints) else []


def _terms(
    metadata: Mapping[str, str], joints: list[str], reading: SourceFields
) -> tuple[list[Observation], str]:
    """The terms, and the layout of their history."""
    labels = fields.names("observation_names", _split(metadata["observation_names"]))
    commands = _split(metadata.get("command_names", _VELOCITY_COMMANDS[0]))
    scales, clips, lengths, flattened = (
        _for_each_term(metadata, key, len(labels), default)
        for key, default in zip(_TERM_KEYS, ([1.0], [-math.inf, math.inf], [0.0], [1.0]), strict=True)
    )
    terms = []
    for label, scale, clip, (length, *_) in zip(labels, scales, clips, lengths, strict=True):
        unknown = Gap(f"The metadata does not say what {label} computes. {WRITE_A_TERM}", is_unstated=True)
        term = Observation(label, _TERMS.get(label, unknown), len(scale) if len(scale) > 1 else None)
        if term.term == "command" and not set(commands) & set(_VELOCITY_COMMANDS):
            advice = 'If that is a velocity (forward, left, turn), write "command".'
            term.term = Gap(f"The command is {', '.join(commands)}. {advice} {WRITE_A_TERM}", True)
        term.joints = joints if term.term in ("joint_pos", "joint_vel") else None
        term.scale, term.clip = fields.numbers(_TERM_KEYS[0], scale), fields.pair(_TERM_KEYS[1], clip)
        term.frames = max(
            1, check_count(_TERM_KEYS[2], int(length) if length.is_integer() else length, 0, 1000)
        )
        terms.append(term)
    is_flat = {bool(flat[0]) for flat, term in zip(flattened, terms, strict=True) if term.frames > 1}
    if len(is_flat) > 1:
        raise InputError(f"{_TERM_KEYS[3]} differs between the terms, so they cannot form one input")
    if any(term.term == "base_lin_vel" for term in terms):
        reading.notes.append(
            "mjlab's velocity task reads base_lin_vel and base_ang_vel at the robot's IMU site, which the "
            'metadata does not name. Here they are taken at the root body, unless you add imu = "SITE".'
        )
    return terms, "by_frame" if is_flat == {False} else "by_term"


def _drop_unstated(metadata: Mapping[str, str], reading: SourceFields) -> None:
    """Take out of a reading what the metadata does not state, so that a config may, and say what that is."""
    values = reading.values
    advice = "The metadata has no control rate. Write 1 / (decimation * timestep): 50 in mjlab's own tasks."
    values["control_hz"] = Gap(advice, is_unstated=True)
    if "action_scale" not in metadata:
        del values["action_scale"]
    del values["action_clip"]
    observed = values.pop("observed_joints")
    unstated = ["index", *(key for key in ("scale", "clip") if _OF_TERMS + key not in metadata)]
    if _TERM_KEYS[2] not in metadata:
        del values["history"]
        unstated.append("frames")
    for term in values["observations"]:
        for key in unstated:
            del term[key]
    if observed:
        values["observed_joints"] = observed
    reading.assumptions.append(
        "The metadata has only the terms' names, so each is taken as the term of that name in mjlab's "
        "velocity task, on all the joints. Actions are taken as unclipped offsets from the default pose."
    )
    if "scale" in unstated:
        reading.assumptions.append(
            "This version of mjlab does not record the terms' scales, clips or history. The draft has none, "
            "like mjlab's own tasks: add any that your task has."
        )


def _split(text: str, separator: str = ",") -> list[str]:
    return [item.strip() for item in text.split(separator)]


def _floats(metadata: Mapping[str, str], key: str) -> list[float]:
    return [_float(key, item) for item in _split(metadata[key])]


def _for_each_term(
    metadata: Mapping[str, str], key: str, count: int, default: list[float]
) -> list[list[float]]:
    if key not in metadata:
        return [default] * count
    entries = _split(metadata[key])
    if len(entries) != count:
        raise InputError(f"{key} has {len(entries)} values for {count} observation_names")
    return [[_float(key, item) for item in _split(entry, ";")] for entry in entries]


def _float(key: str, text: str) -> float:
    try:
        return float({"True": "1", "False": "0"}.get(text, text))
    except ValueError:
        raise InputError(f"{key} must hold numbers; got {text[:40]!r}") from None
