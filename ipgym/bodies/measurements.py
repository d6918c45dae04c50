"""Measuring a robot in its compiled model: its poses, its sizes and its joints' ranges."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ipgym.bodies.legs import Leg
from ipgym.bodies.soles import Sole
from ipgym.core.records import Array


def posed_model(
    model: mujoco.MjModel,
    joints: Sequence[str],
    angles: ArrayLike,
    held: Mapping[str, ArrayLike],
    qpos: Array | None = None,
) -> mujoco.MjData:
    """New data with these angles and the `held` ones, and with the rest as in `qpos` or the model."""
    data = mujoco.MjData(model)
    if qpos is not None:
        data.qpos[:] = qpos
    for name, angle in (*zip(joints, np.broadcast_to(angles, len(joints)), strict=True), *held.items()):
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    return data


def measure_robot(
    model: mujoco.MjModel,
    trunk: str,
    legs: Sequence[Leg],
    soles: Sequence[Sole],
    poses: tuple[mujoco.MjData, mujoco.MjData],
    steps: Mapping[str, Any],
) -> dict[str, Any]:
    """The masses, lengths and times among the fields of `Robot`, in SI units.

    `poses` are the nominal one and that with all angles zero. `steps` has a description's three step sizes.
    """
    standing, gravity = poses[0].body(trunk), float(-model.opt.gravity[2])
    ground = min(_sole_height(poses[0], sole) for sole in soles)
    # Legs that sprawl, as an insect's do, hold the hips higher when they are bent.
    leg_length = max(_hip_height(pose, legs, soles) for pose in poses)
    time_scale = math.sqrt(leg_length / gravity)
    return {
        "mass": float(model.body_subtreemass[standing.id]),
        "gravity": gravity,
        "leg_length": leg_length,
        "trunk_height": float(standing.xpos[2] - ground),
        "com_height": float(standing.subtree_com[2] - ground),
        "foot_radius": soles[0].disc_radius,
        "step_reach": steps["step_reach"] * leg_length,
        "shortest_step_time": steps["shortest_step"] * time_scale,
        "usual_step_time": steps["usual_step"] * time_scale,
    }


def joint_range(model: mujoco.MjModel, name: str) -> tuple[float, float]:
    """A hinge's limits in rad, or (-pi, pi) if it has none."""
    joint = model.joint(name)
    return tuple(joint.range) if joint.limited[0] else (-math.pi, math.pi)


def read_only(values: ArrayLike) -> Array:
    """The values as a new float array that cannot be written to."""
    array = np.array(values, np.float64)
    array.flags.writeable = False
    return array


def _hip_height(data: mujoco.MjData, legs: Sequence[Leg], soles: Sequence[Sole]) -> float:
    """The mean height of the hips above their soles, in m."""
    hips = [data.joint(leg.hip[0]).xanchor[2] for leg in legs]
    return float(np.mean(np.subtract(hips, [_sole_height(data, sole) for sole in soles])))


def _sole_height(data: mujoco.MjData, sole: Sole) -> float:
    return float(sole.place(data)[2] - sole.rounding)
