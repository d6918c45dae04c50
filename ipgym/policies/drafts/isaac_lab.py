"""Reading the IO descriptor that Isaac Lab exports, `IO_descriptors.yaml`."""

import math
from collections.abc import Mapping
from typing import Any

from ipgym.core.errors import InputError, check_count, check_names
from ipgym.core.toml_text import inline_toml
from ipgym.policies.drafts import fields
from ipgym.policies.drafts.conversion import WRITE_A_TERM, Action, Observation, add_gains, add_interface
from ipgym.policies.drafts.reading import Gap, SourceFields
from ipgym.policies.drafts.scene import Scene

_KEYS = ("actions", "observations", "articulations", "scene")
_REQUIRED = ("joint_names", "default_joint_pos", "default_joint_stiffness", "default_joint_damping")
_PHYSICS = {"default_joint_armature": "armature", "default_joint_friction": "friction"}
_LIMITS = "default_joint_pos_limits"
_STOCK = ("isaaclab.envs.mdp.", "omni.isaac.lab.envs.mdp.")
_TERMS = {
    **{name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "last_action")},
    **dict.fromkeys(["joint_vel", "joint_vel_rel"], "joint_vel"),
    "joint_pos_rel": "joint_pos",
    "generated_commands": "command",
}
_TERM_NOTES = {
    "command": "generated_commands is taken as the velocity command: forward, left and turn.",
    "base_lin_vel": "Isaac Lab's base_lin_vel is that of the root link's centre of mass. Here it is taken at "
    "the root body's origin, unless imu names a site.",
}


def read_isaac_lab(source: str, content: Any, scene: Scene | None) -> SourceFields:
    """Read the content of an IO descriptor."""
    config = fields.table("the file", content, *_KEYS)
    reading = SourceFields(source, "Isaac Lab", notes=fields.unread(source, config, _KEYS))
    place, robot = _choose("articulations", config["articulations"], "robot")
    robot = fields.table(place, robot, *_REQUIRED)
    joints = fields.names(f"{place}.joint_names", robot["joint_names"])
    pose = fields.by_joint(f"{place}.default_joint_pos", robot["default_joint_pos"], joints)
    kp, kd = (fields.by_joint(f"{place}.{key}", robot[key], joints, 0) for key in _REQUIRED[2:])
    reading.notes += fields.unread(place, robot, [*_REQUIRED, *_PHYSICS, _LIMITS, "default_joint_vel"])

    action, problem = _action(config["actions"], joints)
    terms, layout = _terms(config["observations"], pose, reading)
    add_interface(reading, action, terms, pose, layout or "by_term")
    add_gains(reading, action.joints, kp, kd, scene)
    if problem:
        reading.values["action_scale"] = problem
    if layout is None:
        reading.values["history"] = Gap("Only some terms flatten their history, which one layout cannot say.")
    _add_timing(reading, fields.table("scene", config["scene"], "dt"), scene)
    reading.notes += _physics_notes(place, robot, joints, scene)
    return reading


def _choose(place: str, value: Any, usual: str) -> tuple[str, Any]:
    """The place and the value of a table's only entry, or else of its entry of the usual name."""
    entries = fields.table(place, value)
    name = next(iter(entries)) if len(entries) == 1 else usual
    if name not in entries:
        raise InputError(f"{place} has {list(entries)} and no {usual!r}: keep only the policy's own")
    return f"{place}.{name}", entries[name]


def _is_stock(entry: Mapping[str, Any]) -> bool:
    """Whether a term is Isaac Lab's own. A project's term of the same name may compute anything."""
    return str(entry.get("full_path")).startswith(_STOCK)


def _action(listed: Any, joints: list[str]) -> tuple[Action, Gap | None]:
    """All the action terms as one, and a gap if any of them is not a position target."""
    whole, clips, others = Action([], [], []), [], []
    for number, item in enumerate(fields.items("actions", listed)):
        entry = fields.table(place := f"actions[{number}]", item)
        if not (_is_stock(entry) and entry["full_path"].endswith(".JointPositionAction")):
            others.append(str(entry.get("full_path") or entry.get("name")))
            if "joint_names" not in entry:
                continue
        else:
            fields.table(place, entry, "scale")
        driven = fields.names(f"{place}.joint_names", entry.get("joint_names"))
        check_names(f"joint of {place}", driven, joints)
        scale, clip, count = entry.get("scale", 1), entry.get("clip"), len(driven)
        if isinstance(scale, list) and scale and isinstance(scale[0], list):
            scale = scale[0]  # It has a row for each env.
        whole.joints += driven
        whole.scale += fields.numbers(f"{place}.scale", scale, count)
        whole.offset += fields.numbers(f"{place}.offset", entry.get("offset") or 0, count)
        clips += fields.pairs(f"{place}.clip", clip, count) if clip else [(-math.inf, math.inf)] * count
    if not whole.joints:
        raise InputError(f"the actions are {', '.join(others)}, and a description has only joints' targets")
    whole.joints, whole.clip = fields.names("the actions' joint_names", whole.joints), clips
    advice = (
        f"The file does not say what {', '.join(others)} does, and a description has only "
        f"JointPositionAction's targets. If these are such targets, write {inline_toml(whole.scale)}."
    )
    return whole, Gap(advice) if others else None


def _terms(
    groups: Any, pose: Mapping[str, float], reading: SourceFields
) -> tuple[list[Observation], str | None]:
    """The policy's terms, and the layout of their history, which is None if they do not share one."""
    group, listed = _choose("observations", groups, "policy")
    if len(groups) > 1:
        reading.notes.append(f"Of the observation groups {', '.join(groups)}, only policy was read.")
    terms, layouts = [], set()
    for number, item in enumerate(fields.items(group, listed)):
        entry = fields.table(place := f"{group}[{number}]", item, "name", "shape")
        overloads = fields.table(f"{place}.overloads", entry.get("overloads") or {})
        shape = fields.items(f"{place}.shape", entry["shape"])
        width = math.prod(check_count(f"{place}.shape", size, 1, 100_000) for size in shape)
        term = Observation(str(entry["name"]), _term_name(place, entry, pose), width)
        if term.term in ("joint_pos", "joint_vel"):
            term.joints = _term_joints(place, entry, pose)
        if (scale := overloads.get("scale")) is not None:
            term.scale = fields.numbers(f"{place}.scale", scale, width if isinstance(scale, list) else None)
        if overloads.get("clip") is not None:
            term.clip = fields.pair(f"{place}.clip", overloads["clip"])
        length = check_count(f"{place}.history_length", overloads.get("history_length") or 0, 0, 1000)
        term.frames = max(1, length)
        is_flat = fields.flag(f"{place}.flatten_history_dim", overloads.get("flatten_history_dim", True))
        layouts.add("by_term" if is_flat or length < 2 else "by_frame")
        reading.notes += [note for name, note in _TERM_NOTES.items() if name == term.term]
        terms.append(term)
    return terms, layouts.pop() if len(layouts) == 1 else None


def _term_joints(place: str, entry: Mapping[str, Any], pose: Mapping[str, float]) -> list[str]:
    joints = fields.names(f"{place}.joint_names", entry.get("joint_names"))
    check_names(f"joint of {place}", joints, pose)
    return joints


def _term_name(place: str, entry: Mapping[str, Any], pose: Mapping[str, float]) -> str | Gap:
    name, extras = str(entry["name"]), fields.table(f"{place}.extras", entry.get("extras") or {})
    if not _is_stock(entry) or name not in _TERMS:
        said = f' It is described as: "{extras["description"]}"' if extras.get("description") else ""
        hint = ""
        if entry.get("observation_type") == "Command" and entry["shape"] == [3]:
            hint = 'If it is the velocity command (forward, left, turn), write "command". If not: '
        return Gap(
            f"The file does not say what {entry.get('full_path', name)} computes.{said} {hint}{WRITE_A_TERM}"
        )
    if extras.get("modifiers") or entry.get("modifiers"):
        return Gap(f"{name} passes through modifiers, such as a filter, which were not read. {WRITE_A_TERM}")
    for key, origin in (("joint_pos_offsets", pose), ("joint_vel_offsets", dict.fromkeys(pose, 0.0))):
        if entry.get(key) is not None:
            offsets = fields.by_joint(f"{place}.{key}", entry[key], _term_joints(place, entry, pose))
            if any(abs(offset - origin[joint]) > 1e-4 for joint, offset in offsets.items()):
                listed = inline_toml(list(offsets.values()))
                return Gap(f"{name} is measured from {listed}, which is not the default. {WRITE_A_TERM}")
    return _TERMS[name]


def _add_timing(reading: SourceFields, timing: Mapping[str, Any], scene: Scene | None) -> None:
    rate = 1 / fields.number("scene.dt", timing["dt"], 1e-5, 1)
    reading.values["control_hz"] = float(round(rate)) if abs(rate - round(rate)) < 1e-4 else rate
    if timing.get("physics_dt") is None:
        return
    step = reading.values["timestep"] = fields.number("scene.physics_dt", timing["physics_dt"], 1e-5, 0.02)
    if scene and not math.isclose(step, own := scene.model.opt.timestep):
        reading.notes.append(
            f"timestep is the training's {1000 * step:g} ms. Delete it to keep the {1000 * own:g} ms of "
            f"{scene.name}."
        )


def _physics_notes(place: str, robot: Mapping[str, Any], joints: list[str], scene: Scene | None) -> list[str]:
    """Notes on the joints' properties that a description leaves to the scene."""
    trained = {
        quantity: fields.by_joint(f"{place}.{key}", robot[key], joints)
        for key, quantity in _PHYSICS.items()
        if robot.get(key) is not None
    }
    if robot.get(_LIMITS) is not None:
        limits = dict(
            zip(joints, fields.pairs(f"{place}.{_LIMITS}", robot[_LIMITS], len(joints)), strict=True)
        )
        for end, quantity in enumerate(("lower limit", "upper limit")):
            # PhysX gives an unlimited joint the largest float as its limit.
            ends = {joint: pair[end] for joint, pair in limits.items()}
            trained[quantity] = {joint: x if abs(x) < 1e30 else x * math.inf for joint, x in ends.items()}
    if scene:
        return [note for quantity, values in trained.items() for note in scene.compare(quantity, values)]
    advice = "Give --robot to have them compared with the training's."
    return [f"The joints' armature, friction and limits will be the scene's. {advice}"] * bool(trained)
