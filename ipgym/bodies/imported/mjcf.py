"""Loading a user's MJCF file."""

import itertools
from pathlib import Path

import mujoco
import numpy as np

from ipgym.core.errors import InputError

_ADVICE = {
    "XML Error: Error opening file": "Put the included file there",
    "opening file": "Put that file there, or write its folder as <compiler meshdir=... texturedir=...>",
    "decoder": "The file's name must end in .xml",
}


def load_mjcf(path: Path) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    """Load and compile a user's file, with an error that says what to do if that fails.

    Unnamed bodies, joints and geoms are named by their ids, such as "geom12". Hinge angles count from the
    pose as written, whatever their `ref`.
    """
    if not path.is_file():
        raise InputError(f"there is no file {path}: give the robot's MJCF (.xml) or its description (.toml)")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        spec.compiler.fusestatic = spec.compiler.alignfree = False
        _name_unnamed(spec)
        model = spec.compile()
        return spec, spec.compile() if _remove_refs(spec, model) else model
    except ValueError as error:
        problem = " ".join(str(error).split())
        advice = next((f". {advice}" for symptom, advice in _ADVICE.items() if symptom in problem), "")
        raise InputError(f"MuJoCo cannot load {path}: {problem}{advice}") from None


def _name_unnamed(spec: mujoco.MjSpec) -> None:
    for kind, parts in (("body", spec.bodies), ("joint", spec.joints), ("geom", spec.geoms)):
        taken = {part.name for part in parts}
        for number, part in enumerate(parts):
            names = (f"{kind}{number}{'_' * count}" for count in itertools.count())
            part.name = part.name or next(name for name in names if name not in taken)


def _remove_refs(spec: mujoco.MjSpec, model: mujoco.MjModel) -> bool:
    """Set each hinge's `ref` to 0, shifting its range, spring and keyframes. Return whether any had one."""
    hinges = [joint for joint in spec.joints if joint.type == mujoco.mjtJoint.mjJNT_HINGE and joint.ref]
    offsets = np.zeros(model.nq)
    for joint in hinges:
        compiled = model.joint(joint.name)
        offsets[compiled.qposadr] = compiled.qpos0
        joint.range -= joint.ref * compiled.limited[0]
        joint.springref, joint.ref = joint.springref - joint.ref, 0
    if hinges:
        for key, pose in zip(spec.keys, model.key_qpos, strict=False):
            key.qpos = pose - offsets
    return bool(hinges)
