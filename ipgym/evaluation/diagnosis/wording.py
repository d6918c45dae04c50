"""A diagnosis in words: a walk's measurements, and what a search found."""

import math
import re
from collections import Counter
from pathlib import Path

from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.description.writing import description_text
from ipgym.evaluation.diagnosis.mistakes.change import Kind
from ipgym.evaluation.diagnosis.search import Findings
from ipgym.evaluation.diagnosis.verdict import side
from ipgym.evaluation.diagnosis.walk import SPEED, Walk

_WORST_JOINTS = 3
_OTHER_CAUSES = (
    "There may be more than one mistake, or one of another sort. Compare these with the training config: "
    "kp and kd, default_pose, the imu site, the history's length, and each joint's sign in the scene. "
    f"Check too that the policy was trained to walk at {SPEED:g} m/s."
)


def measurement_lines(walk: Walk) -> list[str]:
    """A walk's speed, drift, slip and torque saturation, and the span that they were measured over."""
    start = walk.settings.settling if walk.seconds > walk.settings.settling else 0.0
    degrees = math.degrees(abs(walk.turn_rate)) * (walk.seconds - start)
    turn = f"{abs(walk.turn_rate):.3f} rad/s to the {side(walk.turn_rate)}"
    rows = {
        "speed": f"{walk.forward:.2f} m/s forward, for a command of {SPEED:g} m/s",
        "sideways drift": f"{abs(walk.leftward):.2f} m/s to the {side(walk.leftward)}",
        "heading drift": f"{turn}, {degrees:.0f} degrees in all",
        "foot slip": f"{walk.slip:.2f} m/s, of the feet on the ground",
        "torque saturation": _saturation(walk),
    }
    title = (
        f"Means from {start:g} s to {walk.seconds:.3g} s{', when the walk ended' if walk.failure else ''}:"
    )
    return [title, *(f"  {name:<19}{text}" for name, text in rows.items())]


def _saturation(walk: Walk) -> str:
    if not walk.saturation:
        return "none: no joint has a torque limit"
    if not walk.any_saturation:
        return "0% of the time: no joint reaches its torque limit"
    worst = sorted(walk.saturation.items(), key=lambda pair: -pair[1])[:_WORST_JOINTS]
    joints = ", ".join(f"{name} {_percent(share)}" for name, share in worst if share)
    return f"{_percent(walk.any_saturation)} of the time; most in {joints}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def finding_lines(description: PolicyDescription, findings: Findings) -> list[str]:
    """The change that makes it walk, with its lines and any runners-up, or else what was tried."""
    if not findings.fixes:
        counts = Counter(change.kind for change in findings.tried)
        tried = ", ".join(f"{kind} ({counts[kind]})" for kind in Kind if counts[kind])
        return [f"None of these {len(findings.tried)} changes makes it walk: {tried}.", _OTHER_CAUSES]
    (change, walk), *others = findings.fixes
    lines = [
        f"Likely mistake: {change.kind}.",
        f"This change makes it walk: {change.advice}.",
        "",
        *(f"    {line}" for line in changed_lines(description, change.description)),
        "",
        f"With it, the policy walks for {walk.seconds:.0f} s on each of two seeds.",
        *measurement_lines(walk),
    ]
    if others:
        lines += ["", "It walks nearly as well with one of these instead, so check your training config:"]
        lines += [f"  - {other.change.advice} ({other.walk.forward:.2f} m/s)" for other in others]
    return lines


def changed_lines(old: PolicyDescription, new: PolicyDescription) -> list[str]:
    """The TOML of each key that differs, to put in the place of that key in the old description's file."""
    before, after = (_entries(description, old.path.parent) for description in (old, new))
    lines = [line for key, entry in after.items() if entry != before.get(key) for line in entry]
    return lines + [f"# Remove {key}." for key in before if key not in after]


def _entries(description: PolicyDescription, folder: Path) -> dict[str, list[str]]:
    """The lines of each top-level key, without comments."""
    entries: dict[str, list[str]] = {}
    for line in description_text(description, folder).splitlines():
        if key := re.match(r"\w+", line):
            entry = entries[key[0]] = []
        if line and not line.lstrip().startswith("#"):
            entry.append(line)
    return entries
