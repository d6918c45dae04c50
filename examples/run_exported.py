"""Run the pair of files from `ipgym export` in a plain MuJoCo loop, with nothing of ipgym.

    ipgym export pretrained:g1 --robot unitree_g1/scene_mjx.xml --out g1.onnx
    python examples/run_exported.py g1.toml

It knows the layout of `--recipe deploy`. On a robot, the IMU and the encoders take the place of `data`.
"""

import itertools
import json
import sys
import tomllib
from collections import deque
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime

COMMAND, SECONDS = np.array([0.5, 0.0, 0.0]), 10  # forward m/s, leftward m/s, turn rad/s

path = Path(sys.argv[1])
keys = tomllib.loads(path.read_text("utf-8"))
TERMS = ["base_ang_vel", "projected_gravity", "joint_pos", "joint_vel", "command", "last_action"]
TERMS += ["clock_cos", "clock_sin"]
of_driven = {"index": list(range(len(keys["joints"])))}  # what it picks if it lists the held joints too
is_usual = all(
    term in (name, {"term": name} | of_driven)
    for term, name in itertools.zip_longest(keys["observations"], TERMS)
)
layout = keys.get("history", {}) | keys.get("clock", {})
is_usual &= [layout.get(key) for key in ("layout", "newest", "fill", "offsets", "at_rest")] == [
    "by_frame",
    "first",
    "first",
    [0],
    "run",
]
if not is_usual or "imu" in keys or "kp" not in keys:
    sys.exit(f"{path} has an interface of its own: run it with the code that you have for that")
network = onnxruntime.InferenceSession(path.parent / keys["network"])
default_angles = json.loads(network.get_modelmeta().custom_metadata_map["default_angles"])
model = mujoco.MjModel.from_xml_path(str(path.parent / keys["robot"]))
model.opt.timestep = keys.get("timestep", model.opt.timestep)
data = mujoco.MjData(model)

# Make each of the scene's actuators a PD controller with the description's gains. Its torque limit stays.
joints = [model.joint(joint) for joint in model.actuator_trnid[:, 0]]
names = [joint.name for joint in joints]
driven = [names.index(name) for name in keys["joints"]]
held = [index for index in range(model.nu) if index not in driven]
kp, kd, limit = np.zeros(model.nu), np.zeros(model.nu), np.full(model.nu, np.inf)
kp[driven], kd[driven], limit[driven] = keys["kp"], keys["kd"], keys.get("torque_limit", np.inf)
if held:
    kp[held], kd[held] = keys["held"]["kp"], keys["held"]["kd"]
is_limited_motor = model.actuator_ctrllimited & (model.actuator_biastype == 0)
gear = np.abs(model.actuator_gear[:, 0])
limit = np.minimum(limit, np.where(is_limited_motor, gear * model.actuator_ctrlrange[:, 1], np.inf))
limit = np.minimum(
    limit, np.where(model.actuator_forcelimited, gear * model.actuator_forcerange[:, 1], np.inf)
)
model.actuator_gear[:, 0], model.actuator_ctrllimited[:], model.actuator_forcelimited[:] = 1, False, True
model.actuator_biastype[:], model.actuator_gainprm[:, 0] = mujoco.mjtBias.mjBIAS_AFFINE, kp
model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -kp, -kd
model.actuator_forcerange[:] = np.outer(limit, (-1, 1))

# Start in the default pose, and lower the robot until it touches the floor.
angles, rates = [joint.qposadr[0] for joint in joints], [joint.dofadr[0] for joint in joints]
pose = np.array([default_angles[name] for name in names])
data.qpos[angles], data.qpos[2] = pose, 2.0
while data.qpos[2] > 0 and not (model.geom_bodyid[data.contact.geom] == 0).any():
    data.qpos[2] -= 0.001
    mujoco.mj_fwdPosition(model, data)

action, frames, dt = np.zeros(len(driven)), deque(maxlen=keys["history"]["length"]), 1 / keys["control_hz"]
for step in range(round(SECONDS / dt)):
    rotation, phase = np.zeros(9), 2 * np.pi * step * dt / keys["clock"]["period"]
    mujoco.mju_quat2Mat(rotation, data.qpos[3:7])
    terms = {
        "base_ang_vel": data.qvel[3:6],
        "projected_gravity": -rotation[6:],
        "joint_pos": (data.qpos[angles] - pose)[driven],
        "joint_vel": data.qvel[rates][driven],
        "command": COMMAND,
        "last_action": action,
        "clock_cos": [np.cos(phase)],
        "clock_sin": [np.sin(phase)],
    }
    frame = np.concatenate([terms[name] for name in TERMS])
    frames.extendleft([frame] * (1 if frames else frames.maxlen))  # newest first, filled with the first
    action = network.run(None, {"observation": np.concatenate(frames, dtype=np.float32)[None]})[0][0]
    data.ctrl[:] = pose
    data.ctrl[driven] += np.array(keys["action_scale"]) * action
    mujoco.mj_step(model, data, round(dt / model.opt.timestep))

print(f"After {SECONDS} s it has gone {data.qpos[0]:.2f} m, and its root is {data.qpos[2]:.2f} m high")
