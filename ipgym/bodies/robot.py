"""`Robot`: what envs and controllers know about a robot, whether built in or imported."""

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ipgym.bodies.legs import Arm, Leg
from ipgym.bodies.measurements import joint_range, measure_robot, posed_model, read_only
from ipgym.bodies.morphology import Morphology
from ipgym.bodies.scene import compile_scene, copy_solver
from ipgym.bodies.shapes import subtree
from ipgym.bodies.soles import Sole, fit_sole
from ipgym.bodies.terrain import Terrain
from ipgym.bodies.written_scene import WrittenScene
from ipgym.core.errors import InputError, check_number
from ipgym.core.records import Array


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Robot:
    """The nominal robot of an env, before domain randomization. It is `env.unwrapped.robot`.

    It is immutable, and is not constructed directly: choose one with an env's `robot` option. Its arrays are
    read-only, and have one entry for each actuated joint, in the order of the actions.

    Attributes:
        model: The robot in its scene. Each env simulates a copy.
        new_spec: A function that returns a fresh spec of the robot alone, to be put into another scene; or,
            if it has a `scene`, of the whole of that.
        kind: "biped", "biped2d", "quadruped" or "humanoid".
        trunk: The name of the root body.
        legs: The legs, left before right and front before hind.
        soles: The sole of each leg's foot.
        mass: The total mass, in kg.
        gravity: The magnitude of gravity, in m/s².
        leg_length: The height of the hips with straight legs, or in the nominal pose if that is more, in m.
        trunk_height: The height of the point between the hips in the nominal pose, in m.
        com_height: The height of the CoM in the nominal pose, in m.
        foot_radius: The radius of a disc with a sole's area, in m. It is half the length of a planar foot,
            and 0 for a ball.
        step_reach: The longest step, in m. `steps_to_capture` assumes it.
        shortest_step_time: The shortest duration of a step, in s. `steps_to_capture` assumes it.
        usual_step_time: The default duration of a step, in s: half a period of the gait clock.
        joint_names: The names of the joints that actions move. Under a policy description, the other
            actuated joints follow them.
        joint_limits: Each joint's lower and upper limit, in rad, with shape (joints, 2).
        torque_limits: Each joint's largest torque, in N m.
        nominal_pose: The standing joint angles, in rad. An action of zero targets them.
        action_range: How far an action of 1 moves each joint's target from the nominal pose, in rad.
        kp: The proportional gains of the PD controllers, in N m/rad.
        kv: Their derivative gains, in N m s/rad.
        held: The actuated joints that no action moves, such as an imported robot's arms, with the angle at
            which each is held, in rad.
        waist: The names of the joints between the trunk and the torso that carries the arms.
        arms: The humanoid's arms, left before right.
        terrain: The terrain in `model`, or None for level ground.
        morphology: The proportions of a built-in 3D biped or humanoid; otherwise None.
        description: For an imported robot, the plain data from which `robot=` builds it again; else None.
        passive: The `qpos` in the nominal pose of each joint that has no actuator, if it is not the model's.
        changes: For an imported robot, a sentence for each way in which it differs from its file.
        scene: The user's scene, if `model` is that scene as written (see the option `interface`); else None.

    Example:
        >>> import gymnasium as gym, ipgym
        >>> robot = gym.make("IPBiped-v0").unwrapped.robot
        >>> robot
        Robot(70 kg with legs of 0.91 m, 12 joints)
        >>> robot.legs[0].knee
        'left_knee'
        >>> bool(robot.to_action(robot.nominal_pose).any())
        False
    """

    model: mujoco.MjModel
    new_spec: Callable[[], mujoco.MjSpec]
    kind: str
    trunk: str
    legs: tuple[Leg, ...]
    soles: tuple[Sole, ...]
    mass: float
    gravity: float
    leg_length: float
    trunk_height: float
    com_height: float
    foot_radius: float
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

    waist: tuple[str, ...] = ()
    arms: tuple[Arm, ...] = ()
    terrain: Terrain | None = None
    morphology: Morphology | None = None
    description: Mapping[str, Any] | None = None
    scene: WrittenScene | None = None
    passive: Mapping[str, Sequence[float]] | None = None
    changes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Robot({self.size}, {len(self.joint_names)} joints)"

    @property
    def size(self) -> str:
        """The mass and the leg length as text, such as "70 kg with legs of 0.91 m"."""
        return f"{self.mass:.4g} kg with legs of {self.leg_length:.3g} m"

    @property
    def is_planar(self) -> bool:
        """Whether the trunk only moves along x and z, and pitches."""
        return bool(self.model.body(self.trunk).dofnum[0] < 6)

    @property
    def torso(self) -> str:
        """The name of the body that pushes act on: the trunk or, with a waist, the body above it."""
        return self.model.body(self.model.joint(self.waist[-1]).bodyid[0]).name if self.waist else self.trunk

    @property
    def hip_body(self) -> str:
        """The name of the body that carries the hips: the last one that is above every leg."""
        model = self.model
        thighs = [model.joint(leg.hip[0]).bodyid[0] for leg in self.legs]
        carriers = (body for body in range(min(thighs) - 1, 0, -1) if subtree(model, body)[thighs].all())
        return model.body(model.body_weldid[next(carriers)]).name

    @property
    def resting_pose(self) -> dict[str, ArrayLike]:
        """The nominal `qpos` of the joints that no action moves: the `held` and the `passive` ones."""
        return {**self.held, **(self.passive or {})}

    @property
    def time_scale(self) -> float:
        """sqrt(leg length / g), in s. Robots of different sizes move alike in this unit of time."""
        return math.sqrt(self.leg_length / self.gravity)

    @property
    def speed_scale(self) -> float:
        """sqrt(g * leg length), in m/s: the speed at a Froude number of 1."""
        return self.leg_length / self.time_scale

    def posed(self, angles: ArrayLike) -> mujoco.MjData:
        """Compute the forward kinematics of a pose, with the trunk upright where the model places it.

        Args:
            angles: An angle for each of `joint_names`, or one for all, in rad.

        Returns:
            New data for `model`, with up-to-date positions and CoMs. Other joints are in the `resting_pose`.
        """
        qpos = self.scene.upright_qpos if self.scene else None
        return posed_model(self.model, self.joint_names, angles, self.resting_pose, qpos)

    def trunk_position(self, data: mujoco.MjData) -> Array:
        """Locate the point between the hips. It is the root body's origin, except in a scene as written.

        Args:
            data: Data whose body positions are up to date.

        Returns:
            Its position in the world frame, in m.
        """
        root = data.body(self.trunk)
        return root.xpos + root.xmat.reshape(3, 3) @ self.scene.trunk_offset if self.scene else root.xpos

    def to_targets(self, action: ArrayLike) -> Array:
        """Convert an action under position control to the PD controllers' targets.

        Args:
            action: One value for each joint, or a batch of actions. It is clipped to [-1, 1].

        Returns:
            The target joint angles, in rad.
        """
        return self.nominal_pose + self.action_range * np.clip(action, -1, 1)

    def to_action(self, targets: ArrayLike) -> Array:
        """Convert target joint angles to the nearest action under position control.

        Args:
            targets: One angle for each joint, or a batch of such rows, in rad.

        Returns:
            The action, as float32, clipped to [-1, 1].
        """
        action = (np.asarray(targets) - self.nominal_pose) / self.action_range
        return np.clip(action, -1, 1).astype(np.float32)

    def on(self, terrain: Terrain | None, delay_samples: int = 0) -> "Robot":
        """Put this robot on another terrain.

        Args:
            terrain: The terrain, or None for level ground.
            delay_samples: How many physics steps of past controls each actuator keeps, for actuator delay.

        Returns:
            A robot with a recompiled `model`, or this one if nothing would change.
        """
        if self.scene:
            return self._in_own_scene(terrain, delay_samples)
        if terrain == self.terrain and (self.model.actuator_history[:, 0] == delay_samples).all():
            return self
        spec = self.new_spec()
        for actuator in spec.actuators:
            actuator.nsample = delay_samples
        model = recompile(self, spec, terrain=terrain.landscape() if terrain else None)
        return dataclasses.replace(self, model=model, terrain=terrain)

    def _in_own_scene(self, terrain: Terrain | None, delay_samples: int) -> "Robot":
        """`on` for a scene as written. The samples come on top of those for the scene's own delays."""
        if terrain:
            raise InputError(f"a scene as written has its own ground: put the terrain in it, not {terrain}")
        if not delay_samples:
            return self
        spec = self.new_spec()
        for actuator in spec.actuators:
            actuator.nsample += delay_samples
        model = spec.compile()
        copy_solver(self.model, model)
        return dataclasses.replace(self, model=model)

    def spec_as_driven(self) -> mujoco.MjSpec:
        """Like `new_spec`, but with actuators that keep as many past controls as those of `model`.

        Returns:
            A fresh spec of the robot alone.
        """
        spec = self.new_spec()
        for actuator, samples in zip(spec.actuators, self.model.actuator_history[:, 0], strict=True):
            actuator.nsample = samples
        return spec

    def with_timestep(self, seconds: float) -> "Robot":
        """Change the physics timestep, for example to check that a result does not depend on it.

        Args:
            seconds: The timestep, from 1e-5 to 0.02 s.

        Returns:
            A copy of this robot, which `robot=` takes.
        """
        model = copy.copy(self.model)
        model.opt.timestep = check_number("the physics step", seconds, 1e-5, 0.02)
        scene = self.scene and dataclasses.replace(self.scene, timestep=float(seconds))
        return dataclasses.replace(self, model=model, scene=scene)


def build_robot(new_spec: Callable[[], mujoco.MjSpec], description: Mapping[str, Any]) -> Robot:
    """Compile a robot on level ground and measure it. `description` has the form of `biped.toml`."""
    legs = tuple(
        Leg(tuple(leg["hip"]), leg["knee"], tuple(leg["ankle"]), leg["foot"], leg["phase"])
        for leg in description["legs"]
    )
    spec, settings = new_spec(), description["joints"]
    model = compile_scene(spec, description["trunk"], legs)
    names, count = tuple(model.joint(joint).name for joint in model.actuator_trnid[:, 0]), len(settings)
    held = {name: description["held"][name]["nominal"] for name in names[count:]}
    names = names[:count]
    nominal_pose = [settings[name]["nominal"] for name in names]

    passive = description.get("passive", {})
    standing, straight = (
        posed_model(model, names, nominal_pose, held | passive),
        posed_model(model, names, 0.0, held),
    )
    soles = tuple(fit_sole(model, standing, leg.foot_part(spec)) for leg in legs)
    return Robot(
        model=model,
        new_spec=new_spec,
        kind=description["kind"],
        trunk=description["trunk"],
        legs=legs,
        soles=soles,
        **measure_robot(model, description["trunk"], legs, soles, (standing, straight), description),
        joint_names=names,
        joint_limits=read_only([joint_range(model, name) for name in names]),
        torque_limits=read_only(model.actuator_forcerange[:count, 1]),
        nominal_pose=read_only(nominal_pose),
        action_range=read_only([settings[name]["action_range"] for name in names]),
        kp=read_only(model.actuator_gainprm[:count, 0]),
        kv=read_only(-model.actuator_biasprm[:count, 2]),
        held=held,
        passive=passive or None,
        waist=tuple(description.get("waist", ())),
        arms=tuple(Arm(tuple(arm["joints"]), arm["hand"]) for arm in description.get("arms", ())),
    )


def recompile(robot: Robot, spec: mujoco.MjSpec, **scene: Any) -> mujoco.MjModel:
    """Compile a spec of this robot with its own solver settings. `scene` goes to `compile_scene`."""
    model = compile_scene(spec, robot.trunk, robot.legs, **scene)
    copy_solver(robot.model, model)
    return model
