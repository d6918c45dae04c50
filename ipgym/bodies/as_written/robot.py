"""Building a `Robot` whose model is a user's whole scene, as written."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, cast

import mujoco
import numpy as np

from ipgym.bodies.as_written.actuators import Drive, Servo, find_servo
from ipgym.bodies.as_written.placement import place_robot
from ipgym.bodies.as_written.scene import SceneSource, scene_spec
from ipgym.bodies.assets import load_description
from ipgym.bodies.choice import RobotLike, is_robot_file
from ipgym.bodies.imported.completion import complete_description, kind_of_legs, require_standing
from ipgym.bodies.imported.description import read_description
from ipgym.bodies.imported.legs import complete_legs, find_heading, foot_geoms, sort_legs
from ipgym.bodies.imported.mechanism import Mechanism
from ipgym.bodies.imported.transmission import has_dynamics, torque_range
from ipgym.bodies.legs import Leg
from ipgym.bodies.measurements import joint_range, measure_robot, posed_model, read_only
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import copy_solver
from ipgym.bodies.soles import Sole, fit_sole_to_geoms
from ipgym.bodies.written_scene import WrittenScene
from ipgym.core.errors import InputError
from ipgym.core.records import Array


def scene_settings(choice: RobotLike) -> Mapping[str, Any]:
    """The MJCF file of a `robot` option under "model", with whatever a robot description says of it."""
    if is_robot_file(choice):
        return read_description(choice)
    if isinstance(choice, Robot) and (
        settings := choice.scene.settings if choice.scene else choice.description
    ):
        return settings
    raise InputError(
        f"a policy description needs an MJCF scene, and cannot drive a built-in robot; got {choice!r}"
    )


def robot_as_written(choice: RobotLike, for_baseline: bool = False) -> Robot:
    """A scene as written for a policy that has no description: with the importer's joints and pose.

    A joint has the gains that a robot description gives it. Failing that, a baseline's legs have the gains
    for which its gaits are tuned, a built-in robot's, scaled; so has any joint with a motor. The other
    joints keep the scene's position actuators as they are.
    """
    settings = scene_settings(choice)
    mechanism = Mechanism(checked := read_description(settings))
    if mechanism.gears:
        raise mechanism.error(
            f"{', '.join(sorted(mechanism.gears))} are driven through gears, so as written they need a "
            "policy description. Any policy can drive the imported robot, under push-v1"
        )
    description = complete_description(mechanism, checked, scale_leg_gains=for_baseline)[0]
    source, scaled, from_settings = SceneSource(settings, keep_refs=False), [], []
    given = {**settings.get("joints", {}), **settings.get("held", {})}

    def drive(name: str, found: Mapping[str, float], is_scaled: bool) -> Drive:
        stated = given.get(name, {})
        if stated.keys() & {"kp", "kv"}:
            from_settings.append(name)
            return Drive(**found)
        if is_scaled or find_servo(source.model, source.actuators[name]) is None:
            scaled.append(name)
            return Drive(**found)
        return Drive(**found)._replace(kp=None, torque_limit=stated.get("torque_limit", math.inf))

    moved = {name: drive(name, found, for_baseline) for name, found in description["joints"].items()}
    held = {name: drive(name, found, False) for name, found in description["held"].items()}
    if scaled:
        source.notes.append(
            f"{len(scaled)} joints of {source.path.name} are driven with a built-in robot's PD gains, scaled "
            "to its size, within the scene's torque limits"
        )
    if from_settings:
        source.notes.append(
            f"{len(from_settings)} joints of {source.path.name} are driven with the PD gains of the robot "
            "description, or of the imported robot"
        )
    robot = build_as_written(source, moved, held, description, source.data.qpos.copy())
    return with_solver_of(choice, dataclasses.replace(robot, description=description))


def with_solver_of(choice: RobotLike, robot: Robot) -> Robot:
    """A new robot as written, with the solver and the timestep of `choice` if that is one too.

    An imported robot passes on only a timestep that was set with `with_timestep`.
    """
    if not isinstance(choice, Robot):
        return robot
    if choice.scene:
        copy_solver(choice.model, robot.model)
    elif choice.model.opt.timestep == (choice.description or {}).get("timestep"):
        return robot
    return robot.with_timestep(choice.model.opt.timestep)


def build_as_written(
    source: SceneSource,
    moved: Mapping[str, Drive],
    held: Mapping[str, Drive],
    anatomy: Mapping[str, Any],
    start_qpos: Array,
) -> Robot:
    """Compile a scene with a policy's PD controllers, and measure the robot in it.

    Args:
        source: The scene, in its own standing pose. It is modified, and cannot be used again.
        moved: The drive of each joint of `Robot.joint_names`, in that order.
        held: Those of the other actuated joints.
        anatomy: Any of a robot description's "legs", "heading" and step sizes. The rest is found.
        start_qpos: The pose of all that the drives do not set: the root, passive joints and loose objects.
    """
    drives = {**moved, **held}

    def take_nominal_pose() -> None:
        source.set_qpos(start_qpos)
        source.set_angles({name: drive.nominal for name, drive in drives.items()})

    try:  # The legs are looked for in the scene's own pose, so that every policy is judged by the same feet.
        legs = complete_legs(source, anatomy.get("legs", []), held)
    except InputError:
        take_nominal_pose()
        legs = complete_legs(source, anatomy.get("legs", []), held)
    take_nominal_pose()
    heading = anatomy.get("heading", find_heading(source, legs))
    legs, kind = sort_legs(source, legs, heading), kind_of_legs(source, legs)
    require_standing(source, legs)
    placement = place_robot(source, legs, heading)
    if replaced := [
        n for n, d in drives.items() if d.kp is not None and has_dynamics(source.model, source.actuators[n])
    ]:
        source.notes.append(f"PD control replaces the actuator dynamics of {', '.join(replaced)}")

    model = source.finish_spec(drives, legs).compile()
    servos = {name: _servo(source, model, name, drive) for name, drive in drives.items()}
    scene = WrittenScene(
        settings=source.settings,
        name=source.name,
        written=source.written,
        timestep=float(model.opt.timestep),
        notes=tuple(source.notes),
        controls={
            name: (int(model.actuator_ctrladr[s.actuator]), s.control_per_rad) for name, s in servos.items()
        },
        **placement,
    )
    names, held_angles = tuple(moved), {name: drive.nominal for name, drive in held.items()}
    pose = functools.partial(posed_model, model, names, held=held_angles, qpos=scene.upright_qpos)
    standing, trunk = pose([drive.nominal for drive in moved.values()]), source.name_of(source.root)
    soles = tuple(_fit_sole(source, model, standing, leg) for leg in legs)
    sizes = measure_robot(
        model, trunk, legs, soles, (standing, pose(0.0)), {**load_description(kind), **anatomy}
    )
    hip_height = np.mean([standing.joint(leg.hip[0]).xanchor[2] for leg in legs])
    sizes["trunk_height"] += float(hip_height - standing.body(trunk).xpos[2])
    return Robot(
        model=model,
        new_spec=functools.partial(scene_spec, source.settings, source.keeps_refs, drives, legs),
        kind=kind,
        trunk=trunk,
        legs=tuple(legs),
        soles=soles,
        **sizes,
        joint_names=names,
        joint_limits=read_only([joint_range(model, name) for name in names]),
        torque_limits=read_only([_torque_limit(source, name, drive) for name, drive in moved.items()]),
        nominal_pose=read_only([drive.nominal for drive in moved.values()]),
        action_range=read_only([drive.action_range for drive in moved.values()]),
        kp=read_only([servos[name].kp for name in names]),
        kv=read_only([servos[name].kv for name in names]),
        held=held_angles,
        scene=scene,
    )


def _servo(source: SceneSource, model: mujoco.MjModel, joint: str, drive: Drive) -> Servo:
    """The position actuator that a joint has in the finished model."""
    actuators = source.actuators[joint]
    if drive.kp is not None:
        return Servo(actuators[0], 1.0, drive.kp, drive.kv)
    return cast(Servo, find_servo(model, actuators))


def _fit_sole(source: SceneSource, model: mujoco.MjModel, standing: mujoco.MjData, leg: Leg) -> Sole:
    kind, name = leg.foot_part(source.spec)
    body = model.geom(name).bodyid[0] if kind == mujoco.mjtObj.mjOBJ_GEOM else model.body(name).id
    return fit_sole_to_geoms(model, standing, body, foot_geoms(source, leg), source.friction)


def _torque_limit(source: SceneSource, name: str, drive: Drive) -> float:
    """The smallest of a joint's limits in either direction, in N m. It is infinite if there is none."""
    model, joint = source.model, source.model.joint(name).id
    at_joint = model.jnt_actfrcrange[joint] if model.jnt_actfrclimited[joint] else (math.inf,)
    return float(np.abs([*torque_range(model, source.actuators[name]), *at_joint, drive.torque_limit]).min())
