"""The gaps for what no source mentions, and the checks of a draft against its network and its scene."""

import math
from collections.abc import Mapping
from typing import Any

from ipgym.core.toml_text import inline_toml
from ipgym.envs.description.format import BUILTIN_TERMS
from ipgym.policies.drafts.network import NetworkFacts
from ipgym.policies.drafts.reading import Gap
from ipgym.policies.drafts.scene import Scene


def required_gaps(network: NetworkFacts, scene: Scene | None) -> dict[str, Gap]:
    """A gap for each key that a description needs."""
    outputs, inputs = (f"{width} " if width else "" for width in (network.output_width, network.input_width))
    joints = f"Write the names of the {outputs}joints, in a list."
    pose = "Write an angle for each joint, or the name of one of the scene's keyframes."
    if scene:
        joints += f" The network's order may not be the scene's, which is {inline_toml(scene.actuated)}."
        pose += f" It has {inline_toml(scene.keyframes)}." if scene.keyframes else " It has none."
    gains = "Write the training's {}: one number, or one for each joint."
    advice = {
        "network": "Write the path of the ONNX or TorchScript file.",
        "robot": "Write the path of the robot's MJCF scene, or give --robot.",
        "control_hz": "Write the number of actions per second: 1 / (decimation * the training's time step).",
        "joints": joints,
        "default_pose": pose,
        "action_scale": gains.format("action scale"),
        "kp": gains.format("stiffness") + " Delete kp and kd to keep the scene's position actuators.",
        "kd": gains.format("damping"),
        "observations": f"Write a list of the terms that make up the network's {inputs}inputs, each a name "
        f'or a table such as {{ term = "joint_vel", scale = 0.05 }}. The terms are '
        f'{", ".join(BUILTIN_TERMS)} and "file.py:function". Add history = {{ length = ... }} if frames '
        "are stacked, and clock = { period = ... } for a clock.",
    }
    return {key: Gap(text) for key, text in advice.items()}


def implied_gaps(values: Mapping[str, Any], network: NetworkFacts, scene: Scene | None) -> dict[str, Gap]:
    """Gaps for the optional keys that the network's widths or the scene show to be needed."""
    gaps = {}
    width, inputs = observation_width(values), network.input_width
    if "history" not in values and width and inputs and inputs > width and inputs % width == 0:
        frames = inputs // width
        gaps["history"] = Gap(
            f"The network takes {frames} times the {width} values of one frame. If every term has a history "
            f"of that length, write {{ length = {frames} }}."
        )
    if scene is None:
        return gaps
    joints = values["joints"]
    driven = len(joints) if isinstance(joints, list) else network.output_width
    if "held" not in values and driven and driven < len(scene.actuated):
        gaps["held"] = Gap(
            f"Write {{ kp = ..., kd = ... }} for the {len(scene.actuated) - driven} actuated joints that the "
            "network does not drive."
        )
    rate, step = values["control_hz"], values.get("timestep", scene.model.opt.timestep)
    if not isinstance(rate, Gap) and not math.isclose(steps := 1 / (rate * step), round(steps), rel_tol=1e-6):
        gaps["timestep"] = Gap(
            f"An action lasts {1 / rate:.6g} s, which is not a whole number of steps of {step:g} s. Write a "
            f"step that divides it, such as {1 / (rate * math.ceil(steps)):.12g}."
        )
    return gaps


def observation_width(values: Mapping[str, Any]) -> int | None:
    """The length of the observation, history included, or None if a gap hides it."""
    known, unknown = _term_widths(values)
    return None if unknown or not known else sum(known.values())


def compare_widths(values: Mapping[str, Any], network: NetworkFacts) -> tuple[list[str], bool]:
    """Sentences that compare the draft's widths with the network's, and whether any of them differ."""
    known, unknown = _term_widths(values)
    total, inputs, outputs = sum(known.values()), network.input_width, network.output_width
    parts = ", ".join(f"{label} {width}" for label, width in known.items())
    draft = f"The draft gives {total} observations ({parts})" if known else "The draft has no terms yet"
    draft += f" besides {', '.join(unknown)}" if known and unknown else ""
    takes = f"the network takes {inputs}" if inputs else "the network's input width is not known"
    differ = bool(inputs and known and (total >= inputs if unknown else total != inputs))
    if differ:
        takes += ": they DO NOT MATCH"
    elif inputs and known:
        takes += f", which leaves {inputs - total}" if unknown else ": they match"
    sentences = [f"{draft}, and {takes}."]

    gives = f"the network gives {outputs} actions" if outputs else "the network's output width is not known"
    if isinstance(joints := values["joints"], Gap):
        return [*sentences, f"The joints are not named yet, and {gives}."], differ
    if outputs:
        gives += ": they match" if outputs == len(joints) else ": they DO NOT MATCH"
    sentences.append(f"The draft drives {len(joints)} joints, and {gives}.")
    return sentences, differ or outputs not in (None, len(joints))


def _term_widths(values: Mapping[str, Any]) -> tuple[dict[str, int], list[str]]:
    """Each term's share of the observation by its label, and the labels of those whose share is not known."""
    known: dict[str, int] = {}
    unknown = []
    for term in [] if isinstance(values["observations"], Gap) else values["observations"]:
        label, width, frames = term["label"], term.get("width"), term.get("frames", 1)
        if isinstance(width, int) and isinstance(frames, int):
            known[label] = known.get(label, 0) + width * frames
        else:
            unknown.append(label)
    return known, unknown
