"""Bipeds of any size."""

import dataclasses
import functools
import math

import mujoco

from ipgym.bodies.assets import asset
from ipgym.bodies.robot import Robot, describe
from ipgym.bodies.scene import compile_scene
from ipgym.core.errors import check_number
from ipgym.core.files import read_toml


@dataclasses.dataclass(frozen=True, kw_only=True)
class Morphology:
    """A biped's height in metres and mass in kilograms. The defaults are those of `biped.xml`."""

    height: float = 1.75
    mass: float = 70.0

    def __post_init__(self) -> None:
        check_number("height", self.height, 1.0, 2.5)
        check_number("mass", self.mass, 15, 200)


@functools.lru_cache(maxsize=16)
def build_biped(morphology: Morphology) -> Robot:
    """The reference biped, with its gains and torque limits scaled so that it moves alike at this size."""
    spec = mujoco.MjSpec.from_file(str(asset("biped.xml")))
    _rescale(spec, morphology.height / Morphology.height, morphology.mass / Morphology.mass)
    description = read_toml(asset("biped.toml"))
    model = compile_scene(spec, description["trunk"], [leg["foot"] for leg in description["legs"]])
    return describe(model, description)


def _rescale(spec: mujoco.MjSpec, length: float, mass: float) -> None:
    """Multiply lengths and masses by these factors, and everything else as its dimensions require."""
    time, torque, inertia = math.sqrt(length), mass * length, mass * length**2
    for body in spec.bodies:
        body.pos *= length
        body.ipos *= length
        body.mass *= mass
        body.inertia *= inertia
    for geom in spec.geoms:
        geom.pos *= length
        geom.size *= length
        geom.fromto *= length
    for joint in spec.joints:
        joint.armature *= inertia
    for actuator in spec.actuators:
        actuator.gainprm[0] *= torque
        actuator.biasprm[1] *= torque
        actuator.biasprm[2] *= torque * time
        actuator.forcerange *= torque
