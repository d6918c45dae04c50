"""What a draft needs from the scene: its actuated joints, and where they differ from the policy's own."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from ipgym.bodies.imported.loading import load_file
from ipgym.bodies.imported.source import SourceModel
from ipgym.core.errors import InputError, check_names


class Scene:
    """An MJCF scene.

    Attributes:
        name: The file's name.
        model: The compiled scene.
        actuated: The robot's actuated joints, in the order of their actuators.
        keyframes: The names of its keyframes.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_file() or path.suffix.lower() == ".toml":
            problem = "is not one" if path.is_file() else "was not found"
            raise InputError(f"--robot must name an MJCF scene (.xml), and {path} {problem}")
        source = SourceModel(path, load_file(path))
        self.name, self.model, self.actuated = path.name, source.model, list(source.actuators)
        self.keyframes = [name for key in range(self.model.nkey) if (name := self.model.key(key).name)]

    def check_joints(self, driven: Iterable[str], observed: Iterable[str]) -> None:
        """Raise an `InputError` that gives the nearest name, if the scene lacks one of these joints."""
        check_names(f"actuated joint of {self.name}", driven, self.actuated)
        every_joint = [self.model.joint(joint).name for joint in range(self.model.njnt)]
        check_names(f"joint of {self.name}", observed, every_joint)

    def compare(self, quantity: str, trained: Mapping[str, float]) -> list[str]:
        """A note on the joints at which "armature", "friction", "lower limit" or "upper limit" differs."""
        ours = {name: self._joint_value(quantity, name) for name in self.actuated if name in trained}
        differing = [name for name in ours if not math.isclose(ours[name], trained[name], abs_tol=1e-3)]
        if not differing:
            return []
        name = max(differing, key=lambda name: abs(ours[name] - trained[name]))
        return [
            f"The joint {quantity} in training differs from that of {self.name} at {len(differing)} of "
            f"{len(ours)} joints, most at {name}: {trained[name]:.4g} in training, and {ours[name]:.4g} in "
            "the scene. The scene's is used; to match the training, edit a copy of the scene."
        ]

    def _joint_value(self, quantity: str, name: str) -> float:
        joint = self.model.joint(name)
        low, high = joint.range if joint.limited[0] else (-math.inf, math.inf)
        values = {"armature": joint.armature[0], "friction": joint.frictionloss[0]}
        return float((values | {"lower limit": low, "upper limit": high})[quantity])
