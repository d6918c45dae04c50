"""Loading a user's scene as written, and adding to it the sensors that an env reads."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import mujoco

from ipgym.bodies.as_written.actuators import Drive, install_drive
from ipgym.bodies.as_written.floor import Floor, add_floor
from ipgym.bodies.imported.legs import foot_geoms
from ipgym.bodies.imported.loading import load_file, remove_refs
from ipgym.bodies.imported.source import SourceModel
from ipgym.bodies.legs import Leg
from ipgym.bodies.scene import add_ground_sensors

_BYTES_PER_DOF = 2**16  # of MuJoCo's memory arena, whose default is too large for a batch of thousands
_UNNAMED = "MuJoCo Model"


class SceneSource(SourceModel):
    """A user's scene with nothing changed, except that it is given a floor if it has none.

    Args:
        settings: The MJCF file under "model", and any other keys of a robot description.
        keep_refs: False counts hinge angles from the pose as written, as an imported robot's are counted.

    Attributes:
        written: The compiled scene, with its floor and with its hinges' own `ref`.
        floor: What the robot stands on.
        notes: A sentence for each thing that was added or assumed.
    """

    def __init__(self, settings: Mapping[str, Any], keep_refs: bool = True) -> None:
        self.settings, self.keeps_refs, self.notes = settings, keep_refs, list[str]()
        path, trunk = Path(settings["model"]), settings.get("trunk")
        loaded, keyframe = load_file(path, as_written=True), settings.get("keyframe")
        spec, self.written = loaded.spec, loaded.model
        super().__init__(path, loaded, trunk, keyframe)
        if not self.is_planar and self.model.body_jntnum[self.root] > 1:
            raise self.error("to run as written, its root must have one <freejoint/>, and not six joints")
        self.notes += loaded.notes
        if Floor(self, self.root).geom is None:
            add_floor(spec)
            self.written = spec.compile()
            self.notes.append(f"{path.name} has no floor under the robot, so a plane of friction 1 was added")
        has_shifted = not keep_refs and remove_refs(spec, self.written)
        if has_shifted or self.notes:
            super().__init__(path, loaded._replace(model=spec.compile()), trunk, keyframe)
        self.floor = Floor(self, self.root)
        if self.limp:
            self.notes.append(
                f"{path.name} disables the actuators of {', '.join(self.limp)}, which stay limp"
            )
        if self.model.opt.gravity[2] >= 0:
            raise self.error("gravity must point down the z axis")
        if (step := settings.get("timestep")) not in (None, self.written.opt.timestep):
            self.notes.append(
                f"the robot description's timestep of {step:g} s is for the imported robot, and is not used "
                f"on {path.name} as written"
            )
        if others := self.floor.other_fixed_geoms():
            problem = "collide, but lie in another body than its floor, so no force on them is measured"
            self.notes.append(f"the fixed geoms {', '.join(others)} of {path.name} {problem}")
        if others := self.unsupported_actuators:
            problem = "are not on a hinge or a slide, so their controls stay at 0"
            self.notes.append(f"the actuators {', '.join(others)} of {path.name} {problem}")

    @property
    def name(self) -> str:
        """The model's name in the file, or else the file's."""
        return (
            self.path.stem if self.spec.modelname in ("", _UNNAMED) else " ".join(self.spec.modelname.split())
        )

    def finish_spec(self, drives: Mapping[str, Drive], legs: Sequence[Leg]) -> mujoco.MjSpec:
        """Add the contact sensors and a policy's PD controllers to `spec`, and return it."""
        spec = self.spec
        for joint, drive in drives.items():
            install_drive(self, joint, drive)
        if self.model.nu != self.model.nactuator or self.model.na:  # Those counts may have just changed.
            for key in spec.keys:
                key.ctrl = key.act = []
        if spec.memory < 0 and spec.njmax < 0:
            spec.memory = _BYTES_PER_DOF * self.model.nv
        # The contact sensors must run even if the file disables sensors, which do not affect the motion.
        spec.option.disableflags &= ~mujoco.mjtDisableBit.mjDSBL_SENSOR.value
        feet = {leg.foot: leg.foot_part(spec) for leg in legs}
        geoms_per_foot = max(len(foot_geoms(self, leg)) for leg in legs)
        add_ground_sensors(spec, self.floor.contact_object(), self.name_of(self.root), feet, geoms_per_foot)
        return spec


def scene_spec(
    settings: Mapping[str, Any], keep_refs: bool, drives: Mapping[str, Drive], legs: Sequence[Leg]
) -> mujoco.MjSpec:
    """A fresh spec of the whole scene, ready to compile. Pickled robots name this function."""
    return SceneSource(settings, keep_refs).finish_spec(drives, legs)
