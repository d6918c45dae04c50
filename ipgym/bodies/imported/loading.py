"""Loading a user's MJCF or URDF file into a spec and a compiled model."""

import itertools
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.imported.urdf import complete_urdf, is_urdf
from ipgym.core.errors import InputError
from ipgym.core.files import as_utf8

_ADVICE = {
    "XML Error: Error opening file": "Put the included file there",
    "opening file": "Put that file there, or write its folder as <compiler meshdir=... texturedir=...>",
    "decoder": "A model's name must end in .xml or .urdf, and a mesh's in .stl, .obj or .msh",
}


class LoadedFile(NamedTuple):
    """A user's file, loaded.

    Attributes:
        spec: It may be edited.
        model: The compiled `spec`.
        original: The model as MuJoCo compiles the file, before `spec` was made easier to edit.
        notes: A sentence for each thing that had to be added to the file.
    """

    spec: mujoco.MjSpec
    model: mujoco.MjModel
    original: mujoco.MjModel
    notes: list[str]


def load_file(path: Path, as_written: bool = False) -> LoadedFile:
    """Load and compile a user's file, with an error that says what to do if that fails.

    Unnamed bodies, joints and geoms are named by their ids, such as "geom12". Unless `as_written`, no body is
    fused or realigned, no frame is scaled, and hinge angles count from the pose in the file.
    """
    if not path.is_file():
        raise InputError(
            f"there is no file {path}: give the robot's MJCF (.xml), URDF (.urdf) or description (.toml)"
        )
    if as_utf8(str(path)) != str(path):
        raise InputError(
            f"MuJoCo cannot open {as_utf8(str(path))}, whose path is not UTF-8: rename or move it"
        )
    if path.suffix.lower() == ".xacro":
        raise InputError(f"{path} is a template: expand it first, with `xacro FILE -o robot.urdf`")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        _name_unnamed(spec)
        notes = complete_urdf(spec, path) if is_urdf(path) else []
        if not as_written:
            for part in (spec, *spec.bodies):  # An attached model has compiler settings of its own.
                part.compiler.fusestatic = part.compiler.alignfree = False
        original = model = spec.compile()
        if not as_written and any((frame.scale != 1).any() or frame.massscale for frame in spec.frames):
            spec = _with_scales_applied(spec)
            model = spec.compile()
        if not as_written and remove_refs(spec, model):
            model = spec.compile()
        return LoadedFile(spec, model, original, notes)
    except InputError:
        raise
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


def _with_scales_applied(compiled: mujoco.MjSpec) -> mujoco.MjSpec:
    """A spec of the compiled values. In a scaled frame, whatever is written or added is scaled again."""
    spec = mujoco.MjSpec.from_string(compiled.to_xml())
    spec.modelfiledir = compiled.modelfiledir
    return spec


def remove_refs(spec: mujoco.MjSpec, model: mujoco.MjModel) -> bool:
    """Set each hinge's `ref` to 0, and shift all that counts from it. Return whether any had one."""
    hinges = [joint for joint in spec.joints if joint.type == mujoco.mjtJoint.mjJNT_HINGE and joint.ref]
    if not hinges:
        return False
    offsets = np.zeros(model.nq)
    for joint in hinges:
        compiled = model.joint(joint.name)
        offsets[compiled.qposadr] = compiled.qpos0
        joint.range -= joint.ref * compiled.limited[0]
        joint.springref, joint.ref = joint.springref - joint.ref, 0
    for key, pose in zip(spec.keys, model.key_qpos, strict=False):
        key.qpos = pose - offsets
    for index, tendon in enumerate(spec.tendons):
        path = np.arange(model.tendon_num[index]) + model.tendon_adr[index]
        path = path[model.wrap_type[path] == mujoco.mjtWrap.mjWRAP_JOINT]
        if shift := model.wrap_prm[path] @ offsets[model.jnt_qposadr[model.wrap_objid[path]]]:
            tendon.range -= shift * model.tendon_limited[index]
            tendon.springlength -= shift * (tendon.springlength != -1)  # -1 leaves it to the compiler.
    return True
