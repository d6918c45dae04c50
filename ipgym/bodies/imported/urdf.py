"""What a URDF file lacks for a simulation: a free base, motors, and the places of its `package://` meshes."""

import os
from pathlib import Path
from xml.etree import ElementTree

import mujoco

from ipgym.core.errors import InputError

_JOINT = mujoco.mjtJoint
_PACKAGE, _FILE = "package://", "file://"


def is_urdf(path: Path) -> bool:
    """Whether a file that MuJoCo has parsed is URDF. As in MuJoCo, its top element decides."""
    try:
        with path.open("rb") as file:
            return bool(next(ElementTree.iterparse(file, ["start"]))[1].tag == "robot")
    except (ElementTree.ParseError, ValueError):  # MuJoCo's parser is the more lenient one.
        return path.suffix.lower() == ".urdf"


def complete_urdf(spec: mujoco.MjSpec, path: Path) -> list[str]:
    """Edit the spec of a URDF file into a robot that can walk, and return a sentence for each addition."""
    notes = []
    spec.compiler.fusestatic = False  # Users name feet by their links, which are often fixed to the shank.
    for mesh in spec.meshes:
        mesh.file = _mesh_file(mesh.file, path)
    followers = {equality.name1 for equality in spec.equalities}  # from <mimic>
    in_root = {joint.name for body in spec.worldbody.bodies for joint in body.joints}  # such as a planar one
    driven = [
        joint.name
        for joint in spec.joints
        if joint.type in (_JOINT.mjJNT_HINGE, _JOINT.mjJNT_SLIDE) and joint.name not in followers | in_root
    ]
    for name in driven:
        spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    notes.append(
        f"URDF has no actuators, so {len(driven)} joints are given motors, within their effort limits"
    )
    for joint in [joint for joint in spec.joints if joint.type == _JOINT.mjJNT_FREE]:
        frame = joint.parent.parent  # Below an empty link, such as "odom", MuJoCo allows no free joint.
        if frame.name != spec.worldbody.name and not frame.mass and not frame.geoms:
            spec.delete(joint)
    if spec.worldbody.bodies and not any(joint.type == _JOINT.mjJNT_FREE for joint in spec.joints):
        base = max(spec.worldbody.bodies, key=lambda body: len(body.find_all("joint")))
        if not base.joints:
            base.add_freejoint(name=f"{base.name} (free base)")
            notes.append(f"the base link {base.name}, which URDF fixes to the world, is given a free joint")
    return notes


def _mesh_file(name: str, urdf: Path) -> str:
    """The path for a mesh's URI. A package is one of the URDF's own folders, or is on ROS's search paths."""
    if not name.startswith(_PACKAGE):
        return name.removeprefix(_FILE)
    package, _, inside = name.removeprefix(_PACKAGE).partition("/")
    own = urdf.absolute().parents
    searched = [
        Path(folder, below)
        for variable, below in (("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share"))
        for folder in os.environ.get(variable, "").split(os.pathsep)
        if folder
    ]
    candidates = [
        *(folder / package for folder in (*own, *searched)),
        *(folder for folder in searched if folder.name == package),
        *own[:3],  # A download or a copy often has another name than the package.
    ]
    if found := next((folder / inside for folder in candidates if (folder / inside).is_file()), None):
        return str(found)
    raise InputError(
        f"{urdf} needs the mesh {name}: keep the file in its package's folder, or add the folder that holds "
        f"{package} to ROS_PACKAGE_PATH"
    )
