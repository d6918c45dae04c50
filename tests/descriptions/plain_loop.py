"""A sim-to-sim script as users write one: a policy description in a plain MuJoCo loop, with `push-v2` trials.

It is the independent check of the product. It follows the format's and the protocol's definitions, and must
import nothing from ipgym.
"""

import re
import tomllib
import warnings
from collections import deque
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
import onnxruntime
import torch
from scipy.spatial.transform import Rotation

# The bodies (bipeds) or geoms (quadrupeds) that are feet, in the toy and in the released scenes.
FOOT = re.compile(r".*(_foot|_foot_link|_ankle_link|_ankle_roll_link)|[FR][LR]")
SPEED = 0.6
PUSH_SECONDS = 0.1


class Network:
    """An ONNX or TorchScript file, on one observation at a time. A new one has no memory of any."""

    def __init__(self, path):
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.module = torch.jit.load(path) if path.suffix == ".pt" else None
        if self.module is None:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            self.session = onnxruntime.InferenceSession(path, options)
            self.inputs = [given.name for given in self.session.get_inputs()]
            self.memory = [np.zeros(given.shape, np.float32) for given in self.session.get_inputs()[1:]]

    def __call__(self, obs):
        if self.module is not None:
            with torch.no_grad():
                return self.module(torch.tensor(obs[None]))[0].numpy().copy()
        action, *self.memory = self.session.run(
            None, dict(zip(self.inputs, [obs[None], *self.memory], strict=True))
        )
        return action[0]


def clipped(values, clip):
    """`clip` is a limit on the magnitude, or one for each value, or [low, high], or such a pair for each."""
    clip = np.array(clip, float)
    is_pairs = clip.ndim == 2 or (clip.shape == (2,) and clip[0] <= 0)
    return np.clip(values, *(clip.T if is_pairs else (-clip, clip)))


class Trial(NamedTuple):
    walked: bool  # It met the rules before the push.
    fell: bool
    recovered: bool


class PlainLoop:
    """One robot under one description.

    Args:
        path: The description.
        pd: How a description's gains act: as "torques" that the loop computes, or as MuJoCo's own position
            "servos". An implicit integrator treats the damping of the second implicitly.
        command: Forward, leftward and turning velocity.
        terms: For each "file.py:function" term, a function of this loop that gives its value.
    """

    def __init__(self, path, pd="torques", command=(SPEED, 0, 0), terms=None):
        self.folder, self.keys = Path(path).parent, tomllib.loads(Path(path).read_text())
        self.command, self.terms = np.array(command, float), terms or {}
        self.model = model = mujoco.MjModel.from_xml_path(str(self.folder / self.keys["robot"]))
        model.opt.timestep = self.keys.get("timestep", model.opt.timestep)
        self.dt = 1 / self.keys["control_hz"]
        self.decimation = round(self.dt / model.opt.timestep)
        self.data = mujoco.MjData(model)
        self.now = mujoco.MjData(model)  # After mj_step, the positions in `data` are one step stale.

        # Every array of joint values below is in the order of the scene's actuators.
        joints = model.actuator_trnid[:, 0]
        self.names = [model.joint(joint).name for joint in joints]
        self.q, self.v = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        self.driven = [self.names.index(name) for name in self.keys["joints"]]
        self.seen = [self.names.index(name) for name in self.keys.get("observed_joints", self.keys["joints"])]
        self.pose, pose = np.zeros(model.nu), self.keys["default_pose"]
        if isinstance(pose, str):
            self.pose[:] = model.key(pose).qpos[self.q]
        else:
            self.pose[self.seen if np.size(pose) == len(self.seen) > len(self.driven) else self.driven] = pose
        self.pd = pd if "kp" in self.keys else None
        if self.pd:
            self._set_gains(joints)
        self._find_anatomy()
        self.standing = self._standing_qpos()
        self.reset()
        self.standing_hip_height = self._hip_height()

    def _per_joint(self, driven, others):
        values = np.full(self.model.nu, np.nan)
        values[self.driven] = driven
        values[np.isnan(values)] = others
        return values

    def _set_gains(self, joints):
        model, held = self.model, self.keys.get("held", {})
        self.kp, self.kd = (self._per_joint(self.keys[gain], held.get(gain, 0)) for gain in ("kp", "kd"))
        self.gear = model.actuator_gear[:, 0].copy()
        self.motors = not model.actuator_biastype.any()
        limit = self._per_joint(self.keys.get("torque_limit", np.inf), np.inf)
        for is_limited, bounds in (
            (model.actuator_ctrllimited & self.motors, model.actuator_ctrlrange),
            (model.actuator_forcelimited, model.actuator_forcerange),
        ):
            limit = np.minimum(limit, np.where(is_limited, bounds[:, 1] * self.gear, np.inf))
        # MuJoCo applies a joint's own limit to its actuators, but not to `qfrc_applied`.
        of_joint = np.where(model.jnt_actfrclimited[joints], model.jnt_actfrcrange[joints, 1], np.inf)
        self.limit = np.minimum(limit, of_joint)
        if self.pd == "servos":
            model.actuator_gear[:, 0], model.actuator_ctrllimited = 1, False
            model.actuator_forcelimited = np.isfinite(limit)
            model.actuator_forcerange = np.column_stack([-limit, limit])
            model.actuator_biastype = mujoco.mjtBias.mjBIAS_AFFINE
            model.actuator_gainprm[:, 0] = self.kp
            model.actuator_biasprm[:, :3] = np.column_stack([0 * self.kp, -self.kp, -self.kd])
        elif not self.motors:
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION

    def _find_anatomy(self):
        model = self.model
        (self.floor,) = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
        self.is_foot = np.array(
            [
                any(FOOT.fullmatch(part.name) for part in (model.geom(geom), model.body(body)))
                for geom, body in enumerate(model.geom_bodyid)
            ]
        )
        chains = [[body] for body in set(model.geom_bodyid[self.is_foot])]
        for chain in chains:
            while chain[0]:
                chain.insert(0, model.body_parentid[chain[0]])
        fork = next(depth for depth, bodies in enumerate(zip(*chains, strict=False)) if len(set(bodies)) > 1)
        self.root, self.hip_body = chains[0][1], chains[0][fork - 1]
        self.hips = [model.body_jntadr[chain[fork]] for chain in chains]

    def _standing_qpos(self):
        model, now = self.model, self.now
        now.qpos[:7], now.qpos[self.q] = (0, 0, 2, 1, 0, 0, 0), self.pose
        mujoco.mj_kinematics(model, now)
        feet = np.flatnonzero(self.is_foot)
        now.qpos[2] -= min(mujoco.mj_geomDistance(model, now, self.floor, foot, 3, None) for foot in feet)
        return now.qpos.copy()

    def reset(self, qpos=None, qvel=0):
        """Starts from this state, by default at rest in the default pose. Returns the observation."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos, self.data.qvel = self.standing if qpos is None else qpos, qvel
        self.steps, self.push, self.touched_floor = 0, None, False
        self.last_action = np.zeros(len(self.driven))
        self.frames = deque(maxlen=self.keys.get("history", {}).get("length", 1))
        self._refresh()
        return self._observe()

    def step(self, action):
        """Holds the network's output for one control step. Returns the observation."""
        self.last_action = clipped(np.array(action, float), self.keys.get("action_clip", np.inf))
        target = self.pose + self._per_joint(np.array(self.keys["action_scale"]) * self.last_action, 0)
        for _ in range(self.decimation):
            self._actuate(target)
            if self.push:
                self._apply_push(*self.push)
            mujoco.mj_step(self.model, self.data)
            geoms = self.data.contact.geom
            self.touched_floor |= not self.is_foot[geoms[:, ::-1][geoms == self.floor]].all()
        self.steps += 1
        self._refresh()
        return self._observe()

    def _actuate(self, target):
        data = self.data
        if self.pd != "torques":
            data.ctrl = target * self.model.actuator_gear[:, 0]
            return
        torque = self.kp * (target - data.qpos[self.q]) - self.kd * data.qvel[self.v]
        torque = torque.clip(-self.limit, self.limit)
        if self.motors:
            data.ctrl = torque / self.gear
        else:
            data.qfrc_applied[self.v] = torque

    def _apply_push(self, onset, force):
        time, step = self.data.time, self.model.opt.timestep
        share = max(0, min(time + step, onset + PUSH_SECONDS) - max(time, onset)) / step
        self.data.xfrc_applied = 0
        if share > 1e-9:
            self._refresh()
            lever = self.now.subtree_com[self.root] - self.now.xipos[self.hip_body]
            self.data.xfrc_applied[self.hip_body] = share * np.concatenate([force, np.cross(lever, force)])

    def _refresh(self):
        self.now.qpos, self.now.qvel = self.data.qpos, self.data.qvel
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
            stage(self.model, self.now)

    def _base(self):
        """The rotation matrix of the IMU's frame, and its angular and linear velocity in that frame."""
        if "imu" in self.keys:
            kind, index, frames = mujoco.mjtObj.mjOBJ_SITE, self.model.site(self.keys["imu"]).id, "site_xmat"
        else:
            kind, index, frames = mujoco.mjtObj.mjOBJ_XBODY, self.root, "xmat"
        velocity = np.zeros(6)
        mujoco.mj_objectVelocity(self.model, self.now, kind, index, velocity, 1)
        return getattr(self.now, frames)[index].reshape(3, 3), velocity[:3], velocity[3:]

    def _clock(self, wave):
        clock = self.keys["clock"]
        phases = 2 * np.pi * (self.steps * self.dt / clock["period"] + np.array(clock.get("offsets", [0])))
        mode = "run" if self.command.any() else clock.get("at_rest", "run")
        return {"run": wave(phases), "half": wave(np.full_like(phases, np.pi)), "zero": 0 * phases}[mode]

    def _frame(self):
        rotation, angular, linear = self._base()
        sources = {
            "base_lin_vel": lambda _: linear,
            "base_ang_vel": lambda _: angular,
            "projected_gravity": lambda _: rotation.T @ (0, 0, -1),
            "base_euler": lambda _: Rotation.from_matrix(rotation).as_euler("xyz"),
            "command": lambda _: self.command,
            "joint_pos": lambda _: (self.data.qpos[self.q] - self.pose)[self.seen],
            "joint_vel": lambda _: self.data.qvel[self.v][self.seen],
            "last_action": lambda _: self.last_action,
            "clock_sin": lambda _: self._clock(np.sin),
            "clock_cos": lambda _: self._clock(np.cos),
        } | self.terms
        frame = []
        for item in self.keys["observations"]:
            term = {"term": item} if isinstance(item, str) else item
            value = np.atleast_1d(
                term["value"] if term["term"] == "constant" else sources[term["term"]](self)
            )
            value = value[term.get("index", slice(None))] * np.array(term.get("scale", 1))
            frame.append(clipped(np.atleast_1d(value), term.get("clip", np.inf)))
        return frame

    def _observe(self):
        history, frame = self.keys.get("history", {}), self._frame()
        if not self.frames:
            filler = [0 * term for term in frame] if history.get("fill") == "zeros" else frame
            self.frames.extend([filler] * self.frames.maxlen)
        self.frames.append(frame)
        table = list(self.frames)[:: -1 if history.get("newest") == "first" else 1]
        if history.get("layout") == "by_term":
            table = zip(*table, strict=True)
        return np.concatenate([values for row in table for values in row]).astype(np.float32)

    def _hip_height(self):
        return self.now.xanchor[self.hips, 2].mean()

    def fallen(self):
        return self.touched_floor or self._hip_height() < 0.6 * self.standing_hip_height

    def heading(self):
        rotation = self.now.xmat[self.hip_body].reshape(3, 3)
        return np.arctan2(rotation[1, 0], rotation[0, 0])

    def velocity(self):
        """That of the centre of mass, forward and to the left of the heading."""
        (x, y, _), cos, sin = (
            self.now.subtree_linvel[self.root],
            np.cos(self.heading()),
            np.sin(self.heading()),
        )
        return cos * x + sin * y, cos * y - sin * x

    def network(self):
        return Network(self.folder / self.keys["network"])

    def _run(self, network, obs, steps):
        """Runs until a fall at most. Returns the last observation, and each step's velocity and heading."""
        log = []
        while len(log) < steps and not self.fallen():
            obs = self.step(network(obs))
            log.append((*self.velocity(), self.heading()))
        return obs, np.array(log)

    def walk(self, seconds, qpos=None, qvel=0):
        """Rows of forward velocity, leftward velocity and heading, one for each step before any fall."""
        return self._run(self.network(), self.reset(qpos, qvel), round(seconds / self.dt))[1]

    def trial(self, onset, degrees, impulse, qpos=None, qvel=0):
        """One push of `impulse` N s at `onset` s, `degrees` to the left of the heading, by `push-v2`."""
        network, window = self.network(), round(2 / self.dt)
        obs, before = self._run(network, self.reset(qpos, qvel), int(onset / self.dt + 1e-9))
        if self.fallen():
            return Trial(walked=False, fell=True, recovered=False)
        velocity, headings = before[-window:, :2].mean(axis=0), np.unwrap(before[-window - 1 :, 2])
        walked = velocity[0] >= self.command[0] / 2 and abs(headings[-1] - headings[0]) / 2 < 0.2

        angle = self.heading() + np.radians(degrees)
        self.push = onset, impulse / PUSH_SECONDS * np.array([np.cos(angle), np.sin(angle), 0])
        _, after = self._run(network, obs, round(5 / self.dt))
        fell = self.fallen()
        settled = not fell and np.linalg.norm(after[-window:, :2].mean(axis=0) - velocity) <= 0.2
        return Trial(bool(walked), bool(fell), bool(walked and settled))
