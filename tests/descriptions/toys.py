"""Small scenes, networks and policy descriptions that tests write into a folder.

`write_toy(folder)` writes all three and returns the description's path. The networks have seeded weights
and small outputs: on them the toy stands and sways, and does not walk. Every variant of the scene has the
same joints and bodies, because each new shape of robot compiles kernels of its own.
"""

import json
import warnings

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
LEGS = [f"{side}_{name}" for side in ("left", "right") for name in _LEG]
UPPER_BODY = ["waist", *(f"{side}_{name}" for side in ("left", "right") for name in _ARM)]
JOINTS = LEGS + UPPER_BODY  # In the order of qpos. The actuators are in the opposite order.
LEG_POSE = [-0.2, 0, 0, 0.4, -0.2, 0] * 2
KEYFRAME_POSE = [-0.3, 0, 0, 0.6, -0.3, 0] * 2 + [0.1] + [0.1, 0, 0, -0.4, 0, 0.2, 0] * 2
TERMS = ["base_ang_vel", "projected_gravity", "command", "joint_pos", "joint_vel", "last_action"]
WIDTH = 45  # Of TERMS, on the 12 joints of the legs.
LEG_TORQUE, UPPER_TORQUE = 80, 25

_ACTUATORS = {
    "motor": '<motor name="{0}" joint="{0}" ctrlrange="-{1} {1}"/>',
    "geared motor": '<motor name="{0}" joint="{0}" gear="{1}" ctrlrange="-1 1"/>',
    "position": '<position name="{0}" joint="{0}" kp="250" kv="4" forcerange="-{1} {1}"/>',
}


def _limbs(side, y):
    """The MJCF of one leg and of one arm."""

    def joints(**axes):
        vectors = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}
        ranges = {"knee": "0 2.4"}
        return "".join(
            f'<joint name="{side}_{name}" axis="{vectors[axis]}" range="{ranges.get(name, "-1.5 1.5")}"/>'
            for name, axis in axes.items()
        )

    leg = f"""
      <body name="{side}_thigh" pos="0 {0.09 * y} -0.08">{joints(hip_pitch="y", hip_roll="x", hip_yaw="z")}
        <geom name="{side}_thigh" fromto="0 0 -0.04 0 0 -0.24" size="0.04" mass="2"/>
        <body name="{side}_shin" pos="0 0 -0.27">{joints(knee="y")}
          <geom name="{side}_shin" fromto="0 0 0 0 0 -0.2" size="0.03" mass="1.2"/>
          <body name="{side}_foot" pos="0 0 -0.27">{joints(ankle_pitch="y", ankle_roll="x")}
            <geom name="{side}_foot" type="box" pos="0.02 0 -0.035" size="0.12 0.05 0.015" mass="0.6"/>
          </body>
        </body>
      </body>"""
    shoulder = joints(shoulder_pitch="y", shoulder_roll="x", shoulder_yaw="z")
    arm = f"""
        <body name="{side}_arm" pos="0 {0.19 * y} 0.22">{shoulder}
          <geom name="{side}_arm" fromto="0 0 0 0 0 -0.14" size="0.025" mass="0.6"/>
          <body name="{side}_forearm" pos="0 0 -0.16">{joints(elbow="y")}
            <geom name="{side}_forearm" fromto="0 0 0 0 0 -0.1" size="0.02" mass="0.3"/>
            <body name="{side}_hand" pos="0 0 -0.13">{joints(wrist_roll="x", wrist_pitch="y", wrist_yaw="z")}
              <geom name="{side}_hand" type="sphere" pos="0 0 -0.02" size="0.025" mass="0.2"/>
            </body>
          </body>
        </body>"""
    return leg, arm


def write_scene(folder, actuator="motor", *, floor=True, pairs=False, group=0, option="", name="scene.xml"):
    """A humanoid of 18.8 kg and 27 joints, with the site "imu", turned and offset, and the keyframe "bent".

    Args:
        folder: Where to write it.
        actuator: "motor", "geared motor" or "position".
        floor: Whether it has one.
        pairs: Whether its only contacts are explicit pairs, of each foot with the floor.
        group: That of the robot's geoms. MuJoCo does not draw 3 by default.
        option: Attributes of <option>, such as 'integrator="implicitfast" iterations="2"'.
        name: The file's.
    """
    (left_leg, left_arm), (right_leg, right_arm) = _limbs("left", 1), _limbs("right", -1)
    drives = "".join(
        _ACTUATORS[actuator].format(joint, LEG_TORQUE if joint in LEGS else UPPER_TORQUE)
        for joint in reversed(JOINTS)
    )
    collides = 'contype="0" conaffinity="0"' * pairs
    ground = '<geom name="floor" type="plane" size="0 0 0.05" group="0"/>' * floor
    contacts = "".join(f'<pair geom1="floor" geom2="{side}_foot" condim="3"/>' for side in ("left", "right"))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"""<mujoco model="toy">
  <compiler angle="radian"/>
  <option {option}/>
  <default><geom type="capsule" group="{group}" {collides}/><joint armature="0.02" damping="0.1"/></default>
  <worldbody>
    {ground}
    <body name="pelvis" pos="0 0 0.7">
      <freejoint/>
      <geom name="pelvis" type="box" size="0.06 0.1 0.04" mass="3"/>
      <site name="imu" pos="0.04 -0.03 0.02" euler="0.3 -0.2 0.5"/>{left_leg}{right_leg}
      <body name="torso" pos="0 0 0.06"><joint name="waist" axis="0 0 1" range="-1.5 1.5"/>
        <geom name="torso" fromto="0 0 0.08 0 0 0.2" size="0.08" mass="6"/>
        <site name="chest" pos="0.05 0 0.15" euler="0 0.1 0"/>{left_arm}{right_arm}
      </body>
    </body>
  </worldbody>
  <contact>{contacts * (pairs and floor)}</contact>
  <actuator>{drives}</actuator>
  <keyframe><key name="bent" qpos="0 0 0.66 1 0 0 0 {" ".join(map(str, KEYFRAME_POSE))}"/></keyframe>
</mujoco>
""")
    return folder / name


def _weights(seed, *shapes):
    random = np.random.default_rng(seed)
    return [(random.normal(size=shape) / np.sqrt(shape[-1])).astype(np.float32) for shape in shapes]


def _save_onnx(path, nodes, inputs, outputs, weights, metadata=None, external=False):
    def tensors(shapes):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shapes[name]) for name in shapes]

    constants = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "policy", tensors(inputs), tensors(outputs), constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path, save_as_external_data=external, location=f"{path.name}.data", size_threshold=0)
    return path


def write_onnx_mlp(path, inputs=WIDTH, outputs=12, *, seed=0, gain=0.1, batch=1, **saving):
    """A two-layer network. `batch` is its fixed batch size, or a name for a free one.

    `metadata=` is a dict of strings to store, and `external=True` puts the weights in `PATH.data`.
    """
    first, bias, second = _weights(seed, (16, inputs), (16,), (outputs, 16))
    nodes = [
        helper.make_node("Gemm", ["obs", "first", "bias"], ["linear"], transB=1),
        helper.make_node("Tanh", ["linear"], ["hidden"]),
        helper.make_node("Gemm", ["hidden", "second"], ["actions"], transB=1),
    ]
    weights = {"first": first, "bias": bias, "second": np.float32(gain) * second}
    return _save_onnx(path, nodes, {"obs": [batch, inputs]}, {"actions": [batch, outputs]}, weights, **saving)


def write_onnx_lstm(path, inputs=WIDTH, outputs=12, *, seed=0, gain=0.1, **saving):
    """An LSTM with explicit state, named as Isaac Lab's: (obs, h_in, c_in) -> (actions, h_out, c_out)."""
    of_input, of_state, head = _weights(seed, (1, 32, inputs), (1, 32, 8), (outputs, 8))
    nodes = [
        helper.make_node("Constant", [], ["axis"], value_ints=[0]),
        helper.make_node("Unsqueeze", ["obs", "axis"], ["sequence"]),
        helper.make_node(
            "LSTM", ["sequence", "w", "r", "", "", "h_in", "c_in"], ["", "h_out", "c_out"], hidden_size=8
        ),
        helper.make_node("Squeeze", ["h_out", "axis"], ["hidden"]),
        helper.make_node("Gemm", ["hidden", "head"], ["actions"], transB=1),
    ]
    given = {"obs": [1, inputs], "h_in": [1, 1, 8], "c_in": [1, 1, 8]}
    returned = {"actions": [1, outputs], "h_out": [1, 1, 8], "c_out": [1, 1, 8]}
    weights = {"w": of_input, "r": of_state, "head": np.float32(gain) * head}
    return _save_onnx(path, nodes, given, returned, weights, **saving)


class _Mlp(torch.nn.Module):
    def __init__(self, inputs, outputs, seed, gain):
        super().__init__()
        shapes = (16, inputs), (16,), (outputs, 16), (16, 16)
        self.first, self.bias, self.second, self.recurrent = (
            torch.nn.Parameter(torch.from_numpy(weights)) for weights in _weights(seed, *shapes)
        )
        self.gain = float(gain)

    def forward(self, obs):
        return self.gain * torch.tanh(obs @ self.first.T + self.bias) @ self.second.T


class _WithBuffer(_Mlp):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.register_buffer("hidden_state", torch.zeros(1, 16))

    def forward(self, obs):
        self.hidden_state[:] = torch.tanh(obs @ self.first.T + self.hidden_state @ self.recurrent + self.bias)
        return self.gain * self.hidden_state @ self.second.T


def write_torchscript(path, inputs=WIDTH, outputs=12, *, seed=0, gain=0.1, memory=False):
    """`write_onnx_mlp`'s network as TorchScript or, with `memory`, a recurrent one with a buffer inside."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.jit.script((_WithBuffer if memory else _Mlp)(inputs, outputs, seed, gain)).save(str(path))
    return path


NETWORKS = {
    "mlp": ("policy.onnx", write_onnx_mlp, {}),
    "lstm": ("policy.onnx", write_onnx_lstm, {}),
    "torchscript": ("policy.pt", write_torchscript, {}),
    "buffers": ("policy.pt", write_torchscript, {"memory": True}),
}


def _toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple | np.ndarray):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value.item() if isinstance(value, np.generic) else value, ensure_ascii=False)


def write_description(path, **keys):
    """A description that drives the toy's legs and holds the rest. `keys` replace its own; None drops one."""
    keys = {
        "format_version": 1,
        "network": "policy.onnx",
        "robot": "scene.xml",
        "control_hz": 50,
        "joints": LEGS,
        "default_pose": LEG_POSE,
        "action_scale": 0.25,
        "kp": 200,
        "kd": 4,
        "held": {"kp": 60, "kd": 2},
        "observations": TERMS,
    } | keys
    path.write_text("".join(f"{key} = {_toml(value)}\n" for key, value in keys.items() if value is not None))
    return path


def write_toy(folder, kind="mlp", *, width=WIDTH, seed=0, gain=0.1, scene=None, **keys):
    """Writes a scene, a network and their description, `toy.toml`, whose path it returns.

    Args:
        folder: Where to write them.
        kind: The network's, a key of `NETWORKS`.
        width: Of the network's input.
        seed: Of its weights.
        gain: About the size of its outputs.
        scene: Options of `write_scene`.
        keys: Keys of the description, as for `write_description`.
    """
    write_scene(folder, **(scene or {}))
    name, write, options = NETWORKS[kind]
    write(folder / name, width, len(keys.get("joints") or LEGS), seed=seed, gain=gain, **options)
    return write_description(folder / "toy.toml", **{"network": name} | keys)
