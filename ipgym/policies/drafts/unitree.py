"""Reading the `deploy.yaml` of unitree_rl_lab and unitree_rl_mjlab.

It names no joint. Entry i of `joint_ids_map` is the motor, and so the scene's actuator, of the policy's joint
i. The gains are in the motors' order, and everything else is in the policy's.
"""

from collections.abc import Collection, Mapping
from typing import Any

from ipgym.core.errors import InputError, check_count
from ipgym.envs.description.writing import inline_toml
from ipgym.policies.drafts import fields
from ipgym.policies.drafts.conversion import (
    GAIT_PHASE,
    WRITE_A_TERM,
    Action,
    Observation,
    add_gains,
    add_interface,
)
from ipgym.policies.drafts.reading import Gap, Reading
from ipgym.policies.drafts.scene import Scene

_KEYS = ("joint_ids_map", "step_dt", "stiffness", "damping", "default_joint_pos", "actions", "observations")
_SWITCHES = ("use_gym_history", "scale_first")
_TERM_KEYS = ("params", "scale", "clip", "history_length")
_TERMS = {
    **{name: name for name in ("base_lin_vel", "base_ang_vel", "projected_gravity", "last_action")},
    **dict.fromkeys(["velocity_commands", "keyboard_velocity_commands"], "command"),
    "joint_pos_rel": "joint_pos",
    "joint_vel_rel": "joint_vel",
    "gait_phase": GAIT_PHASE,
}
_AT_REST = Gap(
    'Write "run" if gait_phase runs on under a command of zero, as in unitree_rl_lab, or "zero" if it is '
    "then 0, as in unitree_rl_mjlab. The file does not say which."
)


def read_unitree(source: str, content: Any, scene: Scene | None, inputs: Collection[str]) -> Reading:
    """Read the content of a `deploy.yaml`. `inputs` are the names of the network's, if they are known."""
    config = fields.table("the file", content, *_KEYS)
    reading = Reading(source, "Unitree")
    reading.notes += fields.unread(source, config, [*_KEYS, "commands"])
    motors = fields.indices("joint_ids_map", config["joint_ids_map"], 1000)
    # A robot that lacks some of the SDK's motors, such as the G1 of 23 joints, has fewer actuators.
    is_named = scene is not None and max(motors) < len(scene.actuated)
    if scene and not is_named and len(motors) != len(scene.actuated):
        raise InputError(
            f"joint_ids_map names the actuator {max(motors)}, counting from 0, and {scene.name} has "
            f"{len(scene.actuated)}: give the scene of this policy's robot"
        )
    names = scene.actuated if scene and is_named else []
    names = names + [f"motor {motor}" for motor in range(len(names), 1000)]
    joints = [names[motor] for motor in motors]

    pose = fields.by_joint("default_joint_pos", config["default_joint_pos"], joints)
    action, problem = _action(config["actions"], joints, reading)
    group, layout = _observation_group(config["observations"], inputs, reading)
    terms = [] if isinstance(group, Gap) else _terms(group, joints, reading)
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


def _control_rate(step_dt: Any, reading: Reading) -> float:
    step = fields.number("step_dt", step_dt, 1e-5, 1)
    rate, whole = 1 / step, round(1 / step)
    if abs(rate - whole) < 1e-6:
        return float(whole)
    if float(f"{1 / whole:.3g}") == step != float(f"{step:.2g}"):
        reading.notes.append(f"step_dt = {step} is taken as 1/{whole} s: the exporter keeps three digits.")
        return float(whole)
    return rate


def _gains(key: str, value: Any, motors: list[int], names: list[str], reading: Reading) -> dict[str, float]:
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


def _action(actions: Any, joints: list[str], reading: Reading) -> tuple[Action, Gap | None]:
    """The position action, and a gap if the network's outputs are anything more or else."""
    kinds = list(fields.table("actions", actions))
    if not kinds:
        raise InputError("actions is empty")
    kind = "JointPositionAction" if "JointPositionAction" in kinds else kinds[0]
    place = f"actions.{kind}"
    settings = fields.table(place, actions[kind])
    reading.notes += fields.unread(place, settings, ["clip", "joint_names", "scale", "offset", "joint_ids"])
    driven = _subset(f"{place}.joint_ids", settings.get("joint_ids"), joints)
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


def _subset(place: str, ids: Any, joints: list[str]) -> list[str]:
    """The joints that a `joint_ids` picks: by a list, by a Python slice, or all of them."""
    if ids in (None, [], "slice(None, None, None)"):
        return joints
    if isinstance(ids, slice):
        try:
            ids = list(range(len(joints))[ids])
        except (TypeError, ValueError):
            raise InputError(f"{place} is not a valid slice: {ids}") from None
    return [joints[index] for index in fields.indices(place, ids, len(joints))]


def _observation_group(
    value: Any, inputs: Collection[str], reading: Reading
) -> tuple[Mapping[str, Any] | Gap, str]:
    """The terms of the network's input, with their switches, and the layout of the history."""
    observations = fields.table("observations", value)
    switches = {key: observations[key] for key in _SWITCHES if key in observations}
    groups = {
        name: fields.table(f"observations.{name}", entry)
        for name, entry in observations.items()
        if name not in _SWITCHES
    }
    if not groups:
        raise InputError("observations has no terms")
    is_one_group = any(not group or group.keys() & _TERM_KEYS for group in groups.values())
    tables = [observations] if is_one_group else [observations, *groups.values()]
    # Unitree's runtime has one such switch for all the groups.
    by_frame = any(fields.flag("use_gym_history", table.get("use_gym_history", False)) for table in tables)
    layout = "by_frame" if by_frame else "by_term"
    if is_one_group:
        return observations, layout
    fed = list(groups) if len(groups) == 1 else [name for name in groups if name in inputs]
    if len(fed) != 1:
        return Gap(
            f"The observation groups {', '.join(groups)} each feed a network's input of that name, and a "
            "description feeds one input. Wrap the network so that it takes one vector, and list its terms."
        ), layout
    if len(groups) > 1:
        reading.notes.append(f"Of the observation groups {', '.join(groups)}, the network takes {fed[0]}.")
    return {**switches, **groups[fed[0]]}, layout


def _terms(group: Mapping[str, Any], joints: list[str], reading: Reading) -> list[Observation]:
    terms: list[Observation] = []
    scale_first = False
    for name, entry in group.items():
        if name == "scale_first":  # As in Unitree's runtime, it holds for the terms after it.
            scale_first = fields.flag(name, entry)
            if scale_first and any(term.clip for term in terms):
                reading.notes.append("scale_first is applied only to the terms that come after it.")
        elif name != "use_gym_history":
            terms.append(_term(name, entry, joints, reading))
            terms[-1].clips_first = not scale_first
    if not terms:
        raise InputError("observations has no terms")
    return terms


def _term(name: str, entry: Any, joints: list[str], reading: Reading) -> Observation:
    place = f"observations.{name}"
    settings = fields.table(place, entry)
    params = fields.table(f"{place}.params", settings.get("params") or {})
    unknown = Gap(f"The file does not say what {name} computes. {WRITE_A_TERM}")
    if name == "joint_pos":
        unknown = Gap(
            'joint_pos is here the angles without the default pose. Write your own "file.py:function".'
        )
    term = Observation(name, _TERMS.get(name, unknown))
    if name in _TERMS:
        reading.notes += fields.unread(place, settings, _TERM_KEYS)
        reading.notes += fields.unread(f"{place}.params", params, ["asset_cfg", "command_name", "period"])
    if name in ("joint_pos_rel", "joint_vel_rel"):
        asset = fields.table(f"{place}.params.asset_cfg", params.get("asset_cfg") or {})
        term.joints = _subset(f"{place}.params.asset_cfg.joint_ids", asset.get("joint_ids"), joints)
    if name == "gait_phase":
        period = fields.number(f"{place}.params.period", params.get("period"), 1e-3, 1000)
        reading.values["clock"] = {"period": period, "at_rest": _AT_REST}
    if (scale := settings.get("scale")) is not None:
        term.scale = fields.numbers(f"{place}.scale", scale, len(term.joints) if term.joints else None)
        term.width = len(scale) if isinstance(scale, list) else None
    if settings.get("clip") is not None:
        term.clip = fields.pair(f"{place}.clip", settings["clip"])
    term.frames = max(1, check_count(f"{place}.history_length", settings.get("history_length") or 0, 0, 1000))
    return term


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


def _leave_names_open(reading: Reading, scene: Scene | None) -> None:
    """Replace the lists of motors by gaps."""
    advice = "Give --robot, or write"
    if scene:
        advice = f"joint_ids_map skips motors that {scene.name} lacks, so it does not index the scene. Write"
    for key in ("joints", "observed_joints"):
        if motors := reading.values[key]:
            numbers = ", ".join(motor.removeprefix("motor ") for motor in motors)
            reading.values[key] = Gap(f"{advice} the names of the joints of the motors {numbers}.", True)
