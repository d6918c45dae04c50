"""Bipeds of any size and proportions."""

import dataclasses
import functools
import math
from typing import Any

import mujoco
import numpy as np

from ipgym.bodies.assets import load_description, load_spec
from ipgym.bodies.robot import Robot, build_robot
from ipgym.core.errors import check_number

SHAPED_KINDS = ("biped", "humanoid")

CHATTER_LIMIT = 1.9  # on kv * timestep * dof_invweight0: `docs/physics.md` gives the reason


@dataclasses.dataclass(frozen=True, kw_only=True)
class Morphology:
    """The proportions of a biped or a humanoid. The defaults are those of `biped.xml`."""

    height: float = 1.75
    """In metres."""
    mass: float = 70.0
    """In kilograms."""
    leg_ratio: float = 0.52
    """The legs' mean length, from the hip to the ground, over the height."""
    leg_asymmetry: float = 0.0
    """How much longer the left leg is than the right, as a fraction of their mean."""

    def __post_init__(self) -> None:
        check_number("height", self.height, 1.0, 2.5)
        check_number("mass", self.mass, 15, 200)
        check_number("leg_ratio", self.leg_ratio, 0.35, 0.65)
        check_number("leg_asymmetry", self.leg_asymmetry, -0.1, 0.1)


@functools.lru_cache(maxsize=16)
def build_biped(morphology: Morphology, kind: str = "biped") -> Robot:
    """The reference body, with its gains and torque limits scaled so that it moves alike at this size."""
    legs, own = load_description("biped"), load_description(kind)
    description = legs | own | {"joints": legs["joints"] | own["joints"]}
    _level_hips(description, _spec(morphology, kind))
    robot = build_robot(functools.partial(_spec, morphology, kind), description)
    return dataclasses.replace(robot, morphology=morphology)


def _spec(shape: Morphology, kind: str) -> mujoco.MjSpec:
    spec = load_spec(kind)
    size, mass = shape.height / Morphology.height, shape.mass / Morphology.mass
    _rescale_parts(spec, size, mass)
    _rescale_drives(spec, size * shape.leg_ratio / Morphology.leg_ratio, mass)

    trunk, leg_length = spec.body("trunk"), shape.leg_ratio * shape.height
    growth = leg_length - trunk.pos[2]
    trunk.pos[2] = leg_length
    above = [spec.body("torso")] if spec.body("torso") else []
    head_height = spec.geom("head").pos[2] + sum(part.pos[2] for part in above)
    for part in (trunk, *above):
        _stretch(part, 1 - growth / head_height)
    for side, sign in (("left", 1), ("right", -1)):
        factor = 1 + (growth + sign * leg_length * shape.leg_asymmetry / 2) / _hip_to_ankle(spec, side)
        for segment in ("thigh", "shank"):
            _stretch(spec.body(f"{side}_{segment}"), factor)
    _prevent_chatter(spec)
    return spec


def _rescale_parts(spec: mujoco.MjSpec, length: float, mass: float) -> None:
    for body in spec.bodies:
        body.pos *= length
        body.ipos *= length
        body.mass *= mass
        body.inertia *= mass * length**2
    for geom in spec.geoms:
        geom.pos *= length
        geom.size *= length
        geom.fromto *= length


def _rescale_drives(spec: mujoco.MjSpec, length: float, mass: float) -> None:
    """Scale gains and limits as their dimensions require, for these factors on the legs and on the mass."""
    time, torque = math.sqrt(length), mass * length
    for joint in spec.joints:
        joint.armature *= mass * length**2
    for actuator in spec.actuators:
        actuator.gainprm[0] *= torque
        actuator.biasprm[1] *= torque
        actuator.biasprm[2] *= torque * time
        actuator.forcerange *= torque


def _stretch(body: mujoco.MjsBody, factor: float) -> None:
    """Lengthen an upright part, and keep its mass and its girth."""
    stretch = np.array([1, 1, factor])
    body.ipos *= stretch
    lengthwise = (body.inertia[0] + body.inertia[1] - body.inertia[2]) / 2  # the sum of m z^2
    body.inertia[:2] += lengthwise * (factor**2 - 1)
    for child in body.bodies:
        child.pos *= stretch
    for geom in body.geoms:
        geom.pos *= stretch
        geom.fromto *= np.tile(stretch, 2)
        if geom.type == mujoco.mjtGeom.mjGEOM_ELLIPSOID:
            geom.size *= stretch


def _prevent_chatter(spec: mujoco.MjSpec) -> None:
    """The physics step does not shrink with the body, so a small one's joints may need more armature."""
    model, timestep = spec.copy().compile(), load_spec("scene").option.timestep
    for actuator in spec.actuators:
        needed = -actuator.biasprm[2] * timestep / CHATTER_LIMIT
        spec.joint(actuator.target).armature += max(
            needed - 1 / model.joint(actuator.target).invweight0[0], 0
        )


def _hip_to_ankle(spec: mujoco.MjSpec, side: str) -> float:
    return -spec.body(f"{side}_shank").pos[2] - spec.body(f"{side}_foot").pos[2]


def _level_hips(description: dict[str, Any], spec: mujoco.MjSpec) -> None:
    """Bend the longer leg further in the nominal pose, so that both soles reach the ground."""
    lengths = {side: _hip_to_ankle(spec, side) for side in ("left", "right")}
    joints = description["joints"]
    for side, length in lengths.items():
        half_bend = joints[f"{side}_knee"]["nominal"] / 2
        extra = math.acos(math.cos(half_bend) * min(lengths.values()) / length) - half_bend
        for joint, share in (("hip_pitch", 1), ("knee", 2), ("ankle_pitch", 1)):
            joints[f"{side}_{joint}"]["nominal"] += share * round(extra, 9)
