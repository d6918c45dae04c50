"""The description of a body, against which envs and controllers are written."""

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ipgym.bodies.legs import Arm, Leg
from ipgym.bodies.scene import compile_scene, copy_solver
from ipgym.bodies.soles import Sole, sole_of
from ipgym.bodies.terrain import Terrain
from ipgym.core.errors import check_number
from ipgym.core.records import Array

if TYPE_CHECKING:
    from ipgym.bodies.morphology import Morphology


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Robot:
    """A nominal body, in SI units. Arrays have one read-only entry per joint, in the order of the actions."""

    model: mujoco.MjModel
    """The body in its scene. Each env simulates a copy."""
    new_spec: Callable[[], mujoco.MjSpec]
    """Makes the body alone, to be put into another scene."""
    kind: str
    """One of "biped", "biped2d", "quadruped" or "humanoid"."""
    trunk: str
    legs: tuple[Leg, ...]
    soles: tuple[Sole, ...]
    mass: float
    gravity: float
    leg_length: float
    """The hips' height with straight legs."""
    trunk_height: float
    """The height of the trunk's origin, between the hips, in the nominal pose."""
    com_height: float
    foot_radius: float
    """The radius of a disc with a sole's area; half the length of a planar foot, and 0 for a ball."""
    step_reach: float
    shortest_step_time: float
    usual_step_time: float

    joint_names: tuple[str, ...]
    joint_limits: Array
    torque_limits: Array
    nominal_pose: Array
    action_range: Array
    kp: Array
    kv: Array
    held: Mapping[str, float]
    """The angles at which further actuators hold joints, such as the arms', that no action moves."""

    waist: tuple[str, ...] = ()
    """The joints between the trunk and the torso that carries the arms."""
    arms: tuple[Arm, ...] = ()
    terrain: Terrain | None = None
    """The ground in `model`. None is level."""
    morphology: "Morphology | None" = None
    """The proportions from which a 3D biped or a humanoid was built."""
    description: Mapping[str, Any] | None = None
    """Of a robot from a user's file: all that builds it again, as plain data that `robot=` takes."""

    def __repr__(self) -> str:
        return f"Robot({self.size}, {len(self.joint_names)} joints)"

    @property
    def size(self) -> str:
        """Its mass and leg length, in words."""
        return f"{self.mass:.4g} kg with legs of {self.leg_length:.3g} m"

    @property
    def is_planar(self) -> bool:
        """Whether the trunk only moves forward and up, and pitches."""
        return bool(self.model.body(self.trunk).dofnum[0] < 6)

    @property
    def torso(self) -> str:
        """The part that takes pushes: the trunk, or what its waist carries."""
        return self.model.body(self.model.joint(self.waist[-1]).bodyid[0]).name if self.waist else self.trunk

    @property
    def time_scale(self) -> float:
        """sqrt(leg length / g), in seconds: similar bodies move alike in this unit of time."""
        return math.sqrt(self.leg_length / self.gravity)

    @property
    def speed_scale(self) -> float:
        """sqrt(g * leg length), in m/s."""
        return self.leg_length / self.time_scale

    def posed(self, angles: ArrayLike) -> mujoco.MjData:
        """New data, with the trunk upright and these joint angles, whose positions are up to date."""
        return _posed(self.model, self.joint_names, angles, self.held)

    def to_targets(self, action: ArrayLike) -> Array:
        """The joint targets that an action asks for under position control."""
        return self.nominal_pose + self.action_range * np.clip(action, -1, 1)

    def to_action(self, targets: ArrayLike) -> Array:
        """The action nearest to these joint targets under position control."""
        return np.clip((np.asarray(targets) - self.nominal_pose) / self.action_range, -1, 1).astype(
            np.float32
        )

    def on(self, terrain: Terrain | None, delay_samples: int = 0) -> "Robot":
        """The same body on this ground, with actuators that keep this many of their past controls."""
        if terrain == self.terrain and (self.model.actuator_history[:, 0] == delay_samples).all():
            return self
        spec = self.new_spec()
        for actuator in spec.actuators:
            actuator.nsample = delay_samples
        model = compile_scene(spec, self.trunk, self.legs, terrain.landscape() if terrain else None)
        copy_solver(self.model, model)
        return dataclasses.replace(self, model=model, terrain=terrain)

    def spec_as_driven(self) -> mujoco.MjSpec:
        """As `new_spec`, with actuators that keep as many past controls as those of `model`."""
        spec = self.new_spec()
        for actuator, samples in zip(spec.actuators, self.model.actuator_history[:, 0], strict=True):
            actuator.nsample = samples
        return spec

    def with_timestep(self, seconds: float) -> "Robot":
        """The same body at another physics step, for checking that a result does not depend on it."""
        model = copy.copy(self.model)
        model.opt.timestep = check_number("the physics step", seconds, 1e-5, 0.02)
        return dataclasses.replace(self, model=model)


def build_robot(new_spec: Callable[[], mujoco.MjSpec], description: Mapping[str, Any]) -> Robot:
    """Put a body on level ground, and measure it. `description` names its parts, as `biped.toml` does."""
    legs = tuple(
        Leg(tuple(leg["hip"]), leg["knee"], tuple(leg["ankle"]), leg["foot"], leg["phase"])
        for leg in description["legs"]
    )
    spec, settings = new_spec(), description["joints"]
    model = compile_scene(spec, description["trunk"], legs)
    names, count = tuple(model.joint(joint).name for joint in model.actuator_trnid[:, 0]), len(settings)
    held = {name: description["held"][name]["nominal"] for name in names[count:]}
    names, trunk = names[:count], model.body(description["trunk"]).id
    nominal_pose = [settings[name]["nominal"] for name in names]

    data, straight = _posed(model, names, nominal_pose, held), _posed(model, names, 0.0, held)
    soles = tuple(sole_of(model, data, leg.foot_part(spec)) for leg in legs)
    ground = min(_sole_height(data, sole) for sole in soles)
    # Legs that sprawl, as an insect's do, hold the hips higher when they are bent.
    leg_length = max(_hip_height(pose, legs, soles) for pose in (straight, data))

    gravity = float(-model.opt.gravity[2])
    time_scale = math.sqrt(leg_length / gravity)
    return Robot(
        model=model,
        new_spec=new_spec,
        kind=description["kind"],
        trunk=description["trunk"],
        legs=legs,
        soles=soles,
        mass=float(model.body_subtreemass[trunk]),
        gravity=gravity,
        leg_length=leg_length,
        trunk_height=float(data.xpos[trunk, 2] - ground),
        com_height=float(data.subtree_com[trunk, 2] - ground),
        foot_radius=soles[0].disc_radius,
        step_reach=description["step_reach"] * leg_length,
        shortest_step_time=description["shortest_step"] * time_scale,
        usual_step_time=description["usual_step"] * time_scale,
        joint_names=names,
        joint_limits=_read_only([joint_range(model, name) for name in names]),
        torque_limits=_read_only(model.actuator_forcerange[:count, 1]),
        nominal_pose=_read_only(nominal_pose),
        action_range=_read_only([settings[name]["action_range"] for name in names]),
        kp=_read_only(model.actuator_gainprm[:count, 0]),
        kv=_read_only(-model.actuator_biasprm[:count, 2]),
        held=held,
        waist=tuple(description.get("waist", ())),
        arms=tuple(Arm(tuple(arm["joints"]), arm["hand"]) for arm in description.get("arms", ())),
    )


def joint_range(model: mujoco.MjModel, name: str) -> tuple[float, float]:
    """A hinge's limits. One that has none is taken to go once around."""
    joint = model.joint(name)
    return tuple(joint.range) if joint.limited[0] else (-math.pi, math.pi)


def _posed(
    model: mujoco.MjModel, joints: Sequence[str], angles: ArrayLike, held: Mapping[str, float]
) -> mujoco.MjData:
    data = mujoco.MjData(model)
    for name, angle in (*zip(joints, np.broadcast_to(angles, len(joints)), strict=True), *held.items()):
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    return data


def _hip_height(data: mujoco.MjData, legs: Sequence[Leg], soles: Sequence[Sole]) -> float:
    hips = [data.joint(leg.hip[0]).xanchor[2] for leg in legs]
    return float(np.mean(np.subtract(hips, [_sole_height(data, sole) for sole in soles])))


def _sole_height(data: mujoco.MjData, sole: Sole) -> float:
    return float(sole.place(data)[2] - sole.rounding)


def _read_only(values: ArrayLike) -> Array:
    array = np.array(values, np.float64)
    array.flags.writeable = False
    return array
