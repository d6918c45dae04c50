"""Sixteen humanoids of different proportions and styles, walking in one MuJoCo scene.

    python examples/crowd.py [SECONDS] [VIDEO.mp4]

Each has a `coros` of its own, which is given only the observation terms that it reads.
For a video without a display, set MUJOCO_GL=osmesa.
"""

import sys
import time

import gymnasium as gym
import mujoco
import numpy as np
from moviepy.video.io.ffmpeg_writer import FFMPEG_VideoWriter
from scipy.spatial.transform import Rotation

import ipgym

ROWS, SPACING, SPEED = 4, 1.6, 0.6  # walkers in a row, m between them, and m/s
DECIMATION = 4  # physics steps for each action
ARMS = ["swing", "march", "bent", "swing", "forward", "still", "swing", "wide"]
TERMS = ["first_step", "joint_angles", "joint_rates", "trunk_attitude", "trunk_angular_velocity"]
TERMS += ["foot_force", "command", "heading_error", "com_velocity"]
FLOOR = """
<mujoco>
  <option timestep="0.005" integrator="discrete" cone="elliptic"/>
  <visual><global offwidth="960" offheight="540"/><headlight ambient="0.5 0.5 0.5"/></visual>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.6 0.75 0.9" rgb2="1 1 1" width="32" height="192"/>
  </asset>
  <worldbody><geom name="floor" type="plane" size="0 0 1" friction="0" rgba="0.6 0.64 0.68 1"/></worldbody>
</mujoco>"""


class Walker:
    """One random humanoid, attached to the shared scene, with its own controller."""

    def __init__(self, number: int, scene: mujoco.MjSpec, random: np.random.Generator) -> None:
        height = random.uniform(1.45, 2.0)
        mass, leg_ratio = height**2 * random.uniform(19, 29), random.uniform(0.47, 0.56)
        morphology = ipgym.Morphology(height=height, mass=mass, leg_ratio=leg_ratio)
        env = gym.make("IPHumanoid-v0", robot=morphology, observations=TERMS)
        self.robot, self.prefix = env.unwrapped.robot, f"{number}/"
        self.policy = ipgym.load_policy("coros", env)
        self.policy.set_arms(ARMS[number % len(ARMS)])
        self.policy.set_style(
            lean=random.uniform(-0.05, 0.2),
            knee_bend=random.uniform(0, 0.3),
            step_height=random.uniform(0, 0.08),
            period=random.uniform(0.9, 1.2),
        )
        frame = scene.worldbody.add_frame(pos=[*SPACING * np.array(divmod(number, ROWS)), 0])
        scene.attach(self.robot.new_spec(), prefix=self.prefix, frame=frame)
        for leg in self.robot.legs:
            scene.add_sensor(
                name=self.prefix + leg.foot,
                type=mujoco.mjtSensor.mjSENS_CONTACT,
                objtype=mujoco.mjtObj.mjOBJ_GEOM,
                objname="floor",
                reftype=mujoco.mjtObj.mjOBJ_GEOM,
                refname=self.prefix + leg.foot,
                intprm=[1 << mujoco.mjtConDataField.mjCONDATA_FORCE.value, 3, 1],  # the net force
            )

    def bind(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """Find its joints and sensors in the compiled model, and stand it in its nominal pose."""
        names = [self.prefix + name for name in self.robot.joint_names]
        self.angles = [model.joint(name).qposadr[0] for name in names]
        self.rates = [model.joint(name).dofadr[0] for name in names]
        self.actuators = [model.actuator(name).id for name in names]
        self.trunk = data.body(self.prefix + self.robot.trunk)
        self.feet = [data.sensor(self.prefix + leg.foot).data for leg in self.robot.legs]
        data.qpos[self.angles] = self.robot.nominal_pose
        data.joint(self.prefix + "root").qpos[2] = self.robot.trunk_height

    def act(self, data: mujoco.MjData) -> None:
        """Build its observation, in the order of `TERMS` and the heading frame, and set its PD targets."""
        yaw, pitch, roll = Rotation.from_quat(self.trunk.xquat, scalar_first=True).as_euler("ZYX")
        heading_axes = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
        observation = [
            [data.time == 0],
            data.qpos[self.angles],
            data.qvel[self.rates],
            [roll, pitch],
            self.trunk.cvel[:3] @ heading_axes,
            np.ravel(self.feet @ heading_axes) / (self.robot.mass * self.robot.gravity),
            [SPEED, 0, 0],
            [-yaw],
            self.trunk.subtree_linvel @ heading_axes,
        ]
        action, _ = self.policy.predict(np.concatenate(observation))
        data.ctrl[self.actuators] = self.robot.to_targets(action)


def simulate(model: mujoco.MjModel, data: mujoco.MjData, walkers: list[Walker], seconds: float) -> list:
    """Run until this time, and return the scene's `qpos` after each action: 50 for each second."""
    poses = []
    while data.time < seconds:
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
            stage(model, data)
        for walker in walkers:
            walker.act(data)
        mujoco.mj_step(model, data, DECIMATION)
        poses.append(data.qpos.copy())
    return poses


def write_video(model: mujoco.MjModel, data: mujoco.MjData, poses: list, path: str) -> None:
    """Render every second pose, for 25 frames a second."""
    view = mujoco.MjvCamera()
    view.distance, view.azimuth, view.elevation = 7.5, 145, -14
    with (
        mujoco.Renderer(model, 540, 960) as renderer,
        FFMPEG_VideoWriter(path, (960, 540), fps=25) as video,
    ):
        for data.qpos[:] in poses[::2]:
            mujoco.mj_forward(model, data)
            view.lookat[:] = data.subtree_com[0]
            renderer.update_scene(data, view)
            video.write_frame(renderer.render())


seconds, random = float(sys.argv[1]) if sys.argv[1:] else 20.0, np.random.default_rng(0)
scene = mujoco.MjSpec.from_string(FLOOR)
walkers = [Walker(number, scene, random) for number in range(ROWS**2)]
model = scene.compile()
data = mujoco.MjData(model)
for walker in walkers:
    walker.bind(model, data)
simulate(model, data, walkers, 0.01)  # The first action compiles the controller.

start = time.perf_counter()
poses = simulate(model, data, walkers, seconds)
realtime_factor = seconds / (time.perf_counter() - start)
upright = sum(walker.trunk.xpos[2] > 0.8 * walker.robot.trunk_height for walker in walkers)
speed = np.mean([walker.trunk.subtree_linvel[0] for walker in walkers])
print(f"{upright} of {len(walkers)} are up after {seconds:g} s, at {speed:.2f} m/s;", end=" ")
print(f"{realtime_factor:.1f} times real time")
if sys.argv[2:]:
    write_video(model, data, poses, sys.argv[2])
