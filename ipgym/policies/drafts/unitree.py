"""Reading the `deploy.yaml` of unitree_rl_lab and unitree_rl_mjlab.

It names no joint. Entry i of `joint_ids_map` is the motor, and so the scene's actuator, of the policy's joint
i. The gains are in the motors' order, and everything else is in the policy's.
"""

from collections.abc import Collection
from typing import Any

from ipgym.core.errors import InputError
from ipgym.core.toml_text import inline_toml
from ipgym.policies.drafts import fields
from ipgym.policies.drafts.conversion import (
    Action,
    add_gains,
    add_interface,
)
from ipgym.policies.drafts.reading import Gap, SourceFields
from ipgym.policies.drafts.scene import Scene
from ipgym.policies.drafts.unitree_terms import choose_group, read_terms

_MOST_MOTORS = 1000
_KEYS = ("joint_ids_map", "step_dt", "stiffness", "damping", "default_joint_pos", "actions", "observations")


def read_unitree(source: str, content: Any, scene: Scene | None, inputs: Collection[str]) -> SourceFields:
    """Read the content of a `deploy.yaml`. `inputs` are the names of the network's, if they are known."""
    config = fields.table("the file", content, *_KEYS)
    reading = SourceFields(source, "Unitree")
    reading.notes += fields.unread(source, config, [*_KEYS, "commands"])
    commands = fields.table("commands", config.get("commands") or {})
    velocity = fields.table("commands.base_velocity", commands.get("base_velocity") or {})
    reading.notes += fields.command_ranges(source, velocity.get("ranges"))
    motors = fields.indices("joint_ids_map", config["joint_ids_map"], _MOST_MOTORS)
    # A robot that lacks some of the SDK's motors, such as the G1 of 23 joints, has fewer actuators.
    is_named = scene is not None and max(motors) < len(scene.actuated)
    if scene and not is_named and len(motors) != len(scene.actuated):
        raise InputError(
            f"joint_ids_map names the actuator {max(motors)}, counting from 0, and {scene.name} has "
            f"{len(scene.actuated)}: give the scene of this policy's robot"
        )
    names = scene.actuated if scene and is_named else []
    names = names + [f"motor {motor}" for motor in range(len(names), _MOST_MOTORS)]
    joints = [names[motor] for motor in motors]

    pose = fields.by_joint("default_joint_pos", config["default_joint_pos"], joints)
    action, problem = _action(config["actions"], joints, reading)
    group, layout = choose_group(config["observations"], inputs, reading)
    terms = [] if isinstance(group, Gap) else read_terms(group, joints, reading)
    add_interface(reading, action, terms, pose, layout)
    kp, kd = (_gains(key, config[key], motors, names, reading) for key in ("stiffness", "damping"))
    listed = len(kp)
    # The exporter writes a stiffness of 0 for a motor that the policy's robot does not have.
    kp = {joint: gain for joint, gain in kp.items() if joint in kd and (gain or joint in joints)}
    add_gains(reading, action.joints, kp, kd, scene if is_named else None)
    reading.values["control_hz"] = _control_rate(config["step_dt"], reading)

    if problem:
        reading.values["action_scale"] = problem
    if isinstance(group, Gap):
        reading.values["observations"] = group
    if scene and is_named:
        reading.notes += _order_notes(scene, source, max(listed, max(motors) + 1))
    else:
        _leave_names_open(reading, scene)
    return reading


def _control_rate(step_dt: Any, reading: SourceFields) -> float:
    step = fields.number("step_dt", step_dt, 1e-5, 1)
    rate, whole = 1 / step, round(1 / step)
    if abs(rate - whole) < 1e-6:
        return float(whole)
    if float(f"{1 / whole:.3g}") == step != float(f"{step:.2g}"):
        reading.notes.append(f"step_dt = {step} is taken as 1/{whole} s: the exporter keeps three digits.")
        return float(whole)
    return rate


def _gains(
    key: str, value: Any, motors: list[int], names: list[str], reading: SourceFields
) -> dict[str, float]:
    gains = fields.numbers(key, fields.items(key, value), low=0)
    if len(gains) > max(motors):
        return dict(zip(names, gains, strict=False))
    if len(gains) != len(motors):
        raise InputError(f"{key} has {len(gains)} values, and joint_ids_map names the motor {max(motors)}")
    reading.notes.append(
        f"{key} is too short to be in the motors' order, and has a value for each entry of joint_ids_map, so "
        "it is taken in that order, as unitree_rl_mjlab does."
    )
    return {names[motor]: gain for motor, gain in zip(motors, gains, strict=True)}


def _action(actions: Any, joints: list[str], reading: SourceFields) -> tuple[Action, Gap | None]:
    """The position action, and a gap if the network's outputs are anything more or else."""
    kinds = list(fields.table("actions", actions))
    if not kinds:
        raise InputError("actions is empty")
    kind = "JointPositionAction" if "JointPositionAction" in kinds else kinds[0]
    place = f"actions.{kind}"
    settings = fields.table(place, actions[kind], "scale")
    reading.notes += fields.unread(place, settings, ["clip", "joint_names", "scale", "offset", "joint_ids"])
    driven = fields.subset(f"{place}.joint_ids", settings.get("joint_ids"), joints)
    scale, offset, clip = (settings.get(key) for key in ("scale", "offset", "clip"))
    action = Action(
        driven,
        fields.numbers(f"{place}.scale", 1 if scale is None else scale, len(driven)),
        fields.numbers(f"{place}.offset", 0 if offset is None else offset, len(driven)),
        None if clip is None else fields.pairs(f"{place}.clip", clip, len(driven)),
    )
    if kinds == ["JointPositionAction"]:
        return action, None
    return action, Gap(
        f"The actions are {', '.join(kinds)}, and a description has only JointPositionAction's position "
        f"targets. If these are such targets, write {inline_toml(action.scale)}."
    )


def _order_notes(scene: Scene, source: str, motors: int) -> list[str]:
    note = (
        f"The joints' names assume that the actuators of {scene.name} are in the order of Unitree's motors."
    )
    if len(scene.actuated) != motors:
        note += f" Check them: it has {len(scene.actuated)} actuators, and {source} has {motors} motors."
    if scene.actuated[0].startswith("FL_"):
        note += (
            " They seem not to be: they start with the leg FL, and the motors of Unitree's quadrupeds run "
            "FR, FL, RR, RL. If so, swap left and right in the joints' names."
        )
    return [note]


def _leave_names_open(reading: SourceFields, scene: Scene | None) -> None:
    """Replace the lists of motors by gaps."""
    advice = "Give --robot, or write"
    if scene:
        advice = f"joint_ids_map skips motors that {scene.name} lacks, so it does not index the scene. Write"
    for key in ("joints", "observed_joints"):
        if motors := reading.values[key]:
            numbers = ", ".join(motor.removeprefix("motor ") for motor in motors)
            reading.values[key] = Gap(f"{advice} the names of the joints of the motors {numbers}.", True)
