"""The policy description of a network that was trained here: all that a robot needs to run it."""

import dataclasses
import math
from pathlib import Path
from typing import NamedTuple, cast

import mujoco
import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from ipgym.bodies.as_written.robot import robot_as_written
from ipgym.bodies.as_written.scene import SceneSource
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import compile_scene
from ipgym.bodies.written_scene import WrittenScene
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.description.format import Clock, HeldGains, History, PolicyDescription, Term
from ipgym.envs.description.robot import described_robot
from ipgym.envs.description.scenes import default_angles, on_scene, with_pose
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.terms.observation_terms import BODY_FRAME_TERMS, HISTORY

_DESCRIBED_AS = {
    **{name: (name,) for name in (*BODY_FRAME_TERMS, "command", "last_action")},
    "joint_rates": ("joint_vel",),
    "gait_clock": ("clock_cos", "clock_sin"),
}
_IMU_TERMS = ("base_ang_vel", "projected_gravity")


class NoDescriptionError(InputError):
    """The network sees or does something that a policy description cannot say."""


class Deployment(NamedTuple):
    """What goes with an exported network.

    Attributes:
        description: Its description.
        default_angles: The default angle of every actuated joint in the description's scene, in rad.
        input_map: The matrix from the description's observation to the one that the network was trained on,
            if they differ: the file's root body may have other axes than the imported robot's trunk.
        scene_text: The MJCF of a built-in robot, which must be written to the description's `robot`.
    """

    description: PolicyDescription
    default_angles: dict[str, float]
    input_map: Array | None = None
    scene_text: str | None = None


def deployment_of(sim: RobotSimulation, network: Path, scene: Path | None) -> Deployment:
    """Describe a network that acts in this simulation.

    Args:
        sim: Has the interface and the robot that the network was trained on.
        network: The file to which the network is to be exported.
        scene: The MJCF scene that the description is for. By default, that of training.

    Raises:
        NoDescriptionError: If there can be no description.
    """
    network = network.absolute()
    if sim.description:
        description = on_scene(sim.description, scene)
        description = dataclasses.replace(description, path=network.with_suffix(".toml"), network=network)
        return Deployment(description, default_angles(described_robot(description)))
    description = _describe_interface(sim, network)
    if sim.robot.description:
        return _in_users_scene(sim, description, scene)
    if scene:
        raise InputError("this network was trained on a built-in robot, so it takes no --robot")
    return Deployment(description, default_angles(sim.robot), scene_text=_builtin_scene(sim.robot))


def _describe_interface(sim: RobotSimulation, network: Path) -> PolicyDescription:
    """The description for the simulation's own robot, in a scene beside the network."""
    robot, names = sim.robot, [name for name in sim.observation_terms if name != HISTORY]
    if sim.options.control != "position" or sim.action_names != robot.joint_names:
        raise NoDescriptionError("its actions are not just PD targets")
    builder = sim.observation_builder
    if others := [name for name in names if name not in _DESCRIBED_AS or name in builder.user_terms]:
        raise NoDescriptionError(
            f"it sees {', '.join(others[:3])}{' and more' * (len(others) > 3)}, which a description has no "
            "term for. Train with --recipe deploy, or observations='proprioceptive'"
        )
    count = len(robot.joint_names)
    return PolicyDescription(
        path=network.with_suffix(".toml"),
        network=network,
        robot=network.with_suffix(".xml"),
        control_hz=float(sim.options.control_hz),
        timestep=None,
        joints=robot.joint_names,
        observed_joints=robot.joint_names,
        default_pose=tuple(robot.nominal_pose.tolist()),
        action_scale=tuple(robot.action_range.tolist()),
        action_clip=((-1.0,) * count, (1.0,) * count),
        kp=tuple(robot.kp.tolist()),
        kd=tuple(robot.kv.tolist()),
        torque_limit=tuple(robot.torque_limits.tolist()),
        held=None,
        imu=None,
        clock=Clock(2 * robot.usual_step_time) if "gait_clock" in names else None,
        history=History(sim.options.history, "by_frame", "first") if sim.options.history > 1 else History(),
        observations=tuple(Term(term) for name in names for term in _DESCRIBED_AS[name]),
    )


def _in_users_scene(sim: RobotSimulation, description: PolicyDescription, scene: Path | None) -> Deployment:
    """Put the description of an imported robot's network in the terms of its file, or of another like it."""
    settings = dict(sim.robot.description or {})
    if scene:
        settings["model"] = str(scene)
    try:
        robot = robot_as_written(settings)
    except InputError as error:
        if scene:
            raise
        raise NoDescriptionError(f"its robot's file cannot run as written: {error}") from None
    written = cast(WrittenScene, robot.scene)
    model, held = written.written, (robot.description or {})["held"]  # Another scene may have more of those.
    in_order = [name for name in SceneSource(written.settings).actuators if name in held]
    is_hinge = {name: model.joint(name).type[0] == mujoco.mjtJoint.mjJNT_HINGE for name in written.controls}
    angles = {  # An imported hinge's angle counts from its `ref`.
        name: angle + float(model.joint(name).qpos0[0]) * is_hinge[name]
        for name, angle in default_angles(robot).items()
    }
    decimation = 1 / (description.control_hz * model.opt.timestep)
    description = dataclasses.replace(
        description,
        robot=written.path,
        timestep=None if math.isclose(decimation, round(decimation)) else settings["timestep"],
        held=HeldGains(*(tuple(held[name][key] for name in in_order) for key in ("kp", "kv")))
        if held
        else None,
    )
    return Deployment(with_pose(description, angles, model), angles, _input_map(sim, written))


def _input_map(sim: RobotSimulation, scene: WrittenScene) -> Array | None:
    """See `Deployment.input_map`. It multiplies a row of observations from the right."""
    rotation = Rotation.from_quat(scene.trunk_rotation, scalar_first=True)
    if rotation.magnitude() < 1e-6:
        return None
    frame = [
        rotation.as_matrix() if name in _IMU_TERMS else np.eye(span.stop - span.start)
        for name, span in sim.observation_terms.items()
        if name != HISTORY
    ]
    return block_diag(*frame * sim.options.history)


def _builtin_scene(robot: Robot) -> str:
    """The MJCF of a built-in robot on level ground, without the env's own sensors."""
    spec = robot.new_spec()
    compile_scene(spec, robot.trunk, robot.legs)
    for sensor in list(spec.sensors):
        spec.delete(sensor)
    spec.compile()
    return spec.to_xml()
