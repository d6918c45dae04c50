"""Mistakes that users make in a policy description, planted at random.

They are edits of the file's TOML, and share no code with the changes that the diagnosis tries.
"""

import copy
import json
import random
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

Keys = dict[str, Any]
_LISTS = ("default_pose", "action_scale", "kp", "kd")
_SIDES = {"left": "right", "Left": "Right", "FL": "FR", "RL": "RR"}
_SIDES |= {right: left for left, right in _SIDES.items()}


def read_keys(path: Path) -> Keys:
    """A description's keys, with absolute paths and with each term as a table."""
    keys = tomllib.loads(path.read_text(encoding="utf-8"))
    keys |= {key: (path.parent / keys[key]).resolve().as_posix() for key in ("network", "robot")}
    keys["observations"] = [{"term": t} if isinstance(t, str) else t for t in keys["observations"]]
    return keys


def write_keys(path: Path, keys: Keys) -> Path:
    def toml(value: Any) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
        return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)

    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in keys.items()), encoding="utf-8")
    return path


def _wrong_joint_order(keys: Keys, rng: random.Random) -> str:
    model, right = mujoco.MjModel.from_xml_path(keys["robot"]), keys["joints"]

    def depth(name: str) -> int:
        body, count = model.joint(name).bodyid[0], 0
        while body:
            body, count = model.body_parentid[body], count + 1
        return count

    in_file = sorted(right, key=lambda name: model.joint(name).id)
    orders = {
        "the scene's order": in_file,
        "breadth-first": sorted(in_file, key=depth),
        "alphabetical": sorted(right),
        "left for right": [re.sub("|".join(_SIDES), lambda side: _SIDES[side[0]], name) for name in right],
    }
    if len(legs := sorted({name[:2] for name in right})) == 4:
        legs = rng.choice([legs, ["FR", "FL", "RR", "RL"], ["FL", "RL", "FR", "RR"]])
        orders[f"legs {' '.join(legs)}"] = sorted(right, key=lambda name: legs.index(name[:2]))
    what, wrong = rng.choice(list(orders.items()))
    part, lists = rng.choice([("names", ()), ("names and lists", _LISTS), ("gains", _LISTS[2:])])
    for key in lists:
        if isinstance(keys.get(key), list):
            keys[key] = [keys[key][right.index(name)] for name in wrong]
    keys["joints"] = right if part == "gains" else wrong
    return f"{part}: {what}"


def _wrong_term_order(keys: Keys, rng: random.Random) -> str:
    terms = keys["observations"]
    first, second = rng.sample(range(len(terms)), 2)
    names = terms[first]["term"], terms[second]["term"]
    match rng.choice(["swap", "swap", "move", "move", "sort", "isaac", "command"]):
        case "swap":
            terms[first], terms[second] = terms[second], terms[first]
            return f"{names[0]} and {names[1]} swapped"
        case "move":
            terms.insert(second, terms.pop(first))
            return f"{names[0]} moved to place {second + 1}"
        case "sort":
            terms.sort(key=lambda term: term["term"])
            return "alphabetical"
        case "isaac":
            usual = ["base_l", "base_a", "projec", "comman", "joint_", "last_a", "clock_"]
            terms.sort(key=lambda term: usual.index(term["term"][:6]))
            return "Isaac Lab's order"
    command = next(term for term in terms if term["term"] == "command")
    if command.pop("index", None) is None:
        command["index"] = rng.choice([[2, 0, 1], [1, 0, 2]])
    return f"the command's index {command.get('index', 'left out')}"


def _wrong_history(keys: Keys, rng: random.Random) -> str:
    wrong = rng.choice(
        [{"layout": "by_frame"}, {"newest": "first"}, {"layout": "by_frame", "newest": "first"}]
    )
    if "history" in keys:
        keys["history"] |= wrong
    return ", ".join(f"{key} {value}" for key, value in wrong.items())


def _wrong_scale(keys: Keys, rng: random.Random) -> str:
    scaled = [term for term in keys["observations"] if "scale" in term]
    way = rng.choice(["missing", "missing", "missing", "other", "action"])
    if way == "missing" and scaled:
        del (term := rng.choice(scaled))["scale"]
        return f"{term['term']}'s left out"
    if way == "action":
        keys["action_scale"] = rng.choice([1.0, 1.0, 0.5, 0.25])
        return f"action_scale {keys['action_scale']:g}"
    habits = {"base_lin_vel": 2, "base_ang_vel": 0.25, "joint_vel": 0.05, "command": [2, 2, 0.25]}
    term = rng.choice([term for term in keys["observations"] if term["term"] in habits])
    term["scale"] = habits[term["term"]]
    return f"{term['term']}'s set to {term['scale']}"


def _wrong_waves(keys: Keys, rng: random.Random) -> str:
    for term in keys["observations"]:
        term["term"] = {"clock_sin": "clock_cos", "clock_cos": "clock_sin"}.get(term["term"], term["term"])
    return "swapped"


def _wrong_clock(keys: Keys, rng: random.Random) -> str:
    clock = keys.get("clock", {"period": 1})
    clock["period"] = rng.choice([clock["period"] / 2, clock["period"] * 2, round(1 / clock["period"], 3)])
    return f"period {clock['period']:.3g} s"


def _wrong_rate(keys: Keys, rng: random.Random) -> str:
    keys["control_hz"] = rate = rng.choice([25, 25, 100, 100, 125, 200, 250])
    steps = 1 / (rate * mujoco.MjModel.from_xml_path(keys["robot"]).opt.timestep)
    if abs(steps - round(steps)) > 1e-6:
        keys["timestep"] = 0.002 if 500 % rate == 0 else 0.0025
    return f"{rate} Hz"


MISTAKES: dict[str, Callable[[Keys, random.Random], str]] = {
    "joint order": _wrong_joint_order,
    "order of terms": _wrong_term_order,
    "scale": _wrong_scale,
    "control rate": _wrong_rate,
    "history layout": _wrong_history,
    "sine and cosine swapped": _wrong_waves,
    "gait clock": _wrong_clock,
}


def plant(right: Keys, kind: str, rng: random.Random) -> tuple[Keys, str]:
    """A copy of the keys with one mistake of this kind, and that mistake in words. It may change nothing."""
    keys = copy.deepcopy(right)
    return keys, MISTAKES[kind](keys, rng)


def acts_alike(first: Keys, second: Keys) -> bool:
    """Whether two descriptions give a network the same interface, to the two decimals of a maker's config.

    The physics step may differ: a user who chose a wrong rate may have chosen a step to fit it.
    """

    def plain(keys: Keys) -> tuple[list[Any], list[float]]:
        words, numbers = (
            [keys["joints"], keys.get("observed_joints", keys["joints"]), keys.get("history")],
            [],
        )
        for key in (*_LISTS, "control_hz"):
            value = keys.get(key, "none")
            if isinstance(value, str):
                words.append(value)
            else:
                numbers += np.broadcast_to(value, len(keys["joints"])).tolist()
        for term in keys["observations"]:
            words += [term["term"], term.get("index", [0, 1, 2])]
            numbers += np.broadcast_to(term.get("scale", 1), 3).tolist()
        clock = {"period": 0, "offsets": [0]} | keys.get("clock", {})
        return words, [*numbers, clock["period"], *clock["offsets"]]

    (words, numbers), (other_words, other_numbers) = plain(first), plain(second)
    return words == other_words and np.allclose(numbers, other_numbers, rtol=0, atol=0.006)
