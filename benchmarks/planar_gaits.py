"""The picture of the planar SIMBICON's gaits: one stride of each, as stick figures."""

from pathlib import Path

import mujoco
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import ipgym
from ipgym.bodies.robot import Robot
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.policies.interface import robot_simulation_of

GAITS = (
    *("walk", "in_place", "fast_walk", "high_step", "half_bent", "bent", "crouch", "scissor_hop"),
    *("backwards", "skip", "run", "fast_run"),
)

_SETTLING_TIME, _RECORDED_TIME = 20.0, 3.0  # seconds
_FRAMES = 10
_SPACING = 0.95  # metres between frames
_COLOURS = ("#2b6cb0", "#dd6b20")


def draw_gaits(path: Path) -> Figure:
    """Write a PNG with a labelled strip of frames for each gait, and return its figure."""
    envs = make_batch("IPBiped2D-v0", len(GAITS), command=(1.0, 0, 0), num_threads=1, max_episode_steps=-1)
    sim, policy = robot_simulation_of(envs), ipgym.load_policy("simbicon", envs)
    policy.set_gait(GAITS)  # type: ignore[attr-defined]
    observations, _ = envs.reset(seed=0)
    history = []
    for _ in range(round((_SETTLING_TIME + _RECORDED_TIME) / sim.dt)):
        observations, *_ = envs.step(policy.predict(observations)[0])
        history.append(sim.physics.readings.qpos.copy())
    poses = np.array(history[round(_SETTLING_TIME / sim.dt) :])

    figure = Figure(figsize=(13, 8.4), layout="constrained")
    for row, (axes, name) in enumerate(zip(figure.subplots(6, 2).flat, GAITS, strict=True)):
        stride = _one_stride(sim.robot, poses[:, row])
        seconds = (len(stride) - 1) * sim.dt
        speed = (stride[-1, 0] - stride[0, 0]) / seconds
        axes.set_title(f"{name}: {speed:z.1f} m/s, a stride in {seconds:.2f} s", loc="left", fontsize=11)
        for frame in range(_FRAMES):
            _draw_robot(axes, sim.robot, stride[round(frame * (len(stride) - 1) / _FRAMES)], frame * _SPACING)
        axes.axhline(0, color="0.6", linewidth=1, zorder=0)
        axes.set(xlim=(-0.6, _FRAMES * _SPACING - 0.2), ylim=(-0.05, 1.85), aspect="equal")
        axes.set_axis_off()
    figure.savefig(path, dpi=100)
    return figure


def _one_stride(robot: Robot, poses: Array) -> Array:
    """The poses of one stride: from one pass of the first thigh ahead of the second to the next."""
    first, second = (robot.model.joint(leg.hip[0]).qposadr[0] for leg in robot.legs)
    is_ahead = poses[:, first] > poses[:, second]
    start, end, *_ = np.flatnonzero(is_ahead[1:] & ~is_ahead[:-1])
    return poses[start : end + 1]


def _draw_robot(axes: Axes, robot: Robot, qpos: Array, x: float) -> None:
    """Draw a stick figure of one pose, with its trunk at this x."""
    data = mujoco.MjData(robot.model)
    data.qpos[:] = (x, *qpos[1:])
    mujoco.mj_kinematics(robot.model, data)

    def line(points: list[Array], colour: str, width: float) -> None:
        axes.plot(*np.array(points)[:, ::2].T, color=colour, linewidth=width, solid_capstyle="round")

    for leg, colour in zip(robot.legs, _COLOURS, strict=True):
        joints, foot = [data.joint(joint).xanchor for joint in leg.joints], data.geom(leg.foot)
        half = foot.xmat[2::3] * robot.model.geom(leg.foot).size[1]
        line([*joints, foot.xpos - half, foot.xpos + half, joints[-1]], colour, 2)
    head = data.geom("head").xpos
    line([data.body(robot.trunk).xpos, head], "0.25", 4)
    axes.plot(head[0], head[2], "o", color="0.25", markersize=8)
