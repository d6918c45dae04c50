"""Exporting a policy as an ONNX graph that goes from the raw observation to the clipped action."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ipgym.core.errors import InputError
from ipgym.core.files import make_folder, write_bytes, write_text
from ipgym.core.records import Array
from ipgym.envs.description.writing import description_text
from ipgym.learning.deployment import Deployment
from ipgym.policies.asymmetric import AsymmetricPolicy
from ipgym.policies.interface import Interface
from ipgym.policies.network import Network, Normaliser
from ipgym.policies.protocol import Policy
from ipgym.policies.sb3 import ModelPolicy, actor_modules

_OPSET, _IR_VERSION = 17, 8  # old enough for the runtimes on robots
_ACTIVATIONS = {"ELU": "Elu", "ReLU": "Relu", "Tanh": "Tanh"}  # torch's names, and ONNX's
_NOTE = "Written by ipgym export. The network takes the observation below, with no further normalization."

Operation = tuple[Any, ...]
"""The name of an ONNX operator, then its constant inputs. Its first input is the last operation's output."""


def export_onnx(
    policy: Policy, interface: Interface, path: Path, deployment: Deployment | None = None
) -> None:
    """Write a network as an ONNX file, with its interface in the metadata. Any other policy is refused.

    The input "observation" and the output "action" are float32, with a batch axis of any length. With a
    `deployment`, the description is written beside the file, and its keys go into the metadata too.
    """
    operations, metadata, texts = _policy_operations(policy), interface.to_json(), {}
    if deployment:
        texts = _files_beside(deployment)
        metadata |= tomllib.loads(texts[deployment.description.path])
        metadata["default_angles"] = deployment.default_angles
        if deployment.input_map is not None:
            operations.insert(0, ("MatMul", deployment.input_map))
    model = _chain(operations, interface.sizes)
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    make_folder(path.parent)
    for file, text in texts.items():
        write_text(file, text)
    write_bytes(path, model.SerializeToString())


def _files_beside(deployment: Deployment) -> dict[Path, str]:
    """The text of the description, and of any scene. It refuses to replace a file."""
    description = deployment.description
    texts = {description.path: description_text(description, description.path.parent, [_NOTE])}
    if deployment.scene_text:
        texts[description.robot] = deployment.scene_text
    if taken := next(filter(os.path.lexists, texts), None):
        raise InputError(f"{taken} exists, and the export would replace it: choose another name for --out")
    return texts


def _chain(operations: list[Operation], sizes: tuple[int, int]) -> onnx.ModelProto:
    """The model that applies these operations in turn. `sizes` are the widths of its input and its output."""
    nodes, initializers = [], []
    tensors = ["observation", *(f"value_{k}" for k in range(1, len(operations))), "action"]
    for k, (operator, *constants) in enumerate(operations):
        named = {
            f"constant_{k}_{j}": np.asarray(constant, np.float32) for j, constant in enumerate(constants)
        }
        initializers += [onnx.numpy_helper.from_array(constant, name) for name, constant in named.items()]
        nodes.append(onnx.helper.make_node(operator, [tensors[k], *named], [tensors[k + 1]]))
    inputs, outputs = (
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]
        for name, size in zip(("observation", "action"), sizes, strict=True)
    )
    graph = onnx.helper.make_graph(nodes, "policy", inputs, outputs, initializers)
    opsets = [onnx.helper.make_opsetid("", _OPSET)]
    return onnx.helper.make_model(graph, producer_name="ipgym", ir_version=_IR_VERSION, opset_imports=opsets)


def _policy_operations(policy: Policy) -> list[Operation]:
    """The whole graph, as a chain: normalisation, the layers, then the bounds of the action."""
    if isinstance(policy, Network):
        layers = zip(policy.weights, policy.biases, strict=True)
        dense = [step for weight, bias in layers for step in (("Gemm", weight, bias), ("Elu",))][:-1]
        limit = policy.action_limit
        return [*_normalisation(policy.normaliser), *dense, *_bounds(policy.is_squashed, -limit, limit)]
    if isinstance(policy, ModelPolicy):
        return [*_normalisation(policy.normaliser), *_sb3_operations(policy.policy)]
    raise InputError(
        "only a plain network can be exported. A baseline, alone or under a residual, is a program with a "
        "memory: make a network of it with `ipgym train --imitate`"
    )


def _normalisation(normaliser: Normaliser | None) -> list[Operation]:
    """What the normaliser does, in float32."""
    if normaliser is None:
        return []
    # The mean is subtracted in two parts: divided by a small deviation, one float32's rounding would show.
    coarse = normaliser.mean.astype(np.float32)
    standardise = [("Sub", coarse), ("Sub", normaliser.mean - coarse), ("Div", normaliser.deviation)]
    return [*standardise, ("Clip", -normaliser.clip, normaliser.clip)]


def _bounds(is_squashed: bool, low: Array | float, high: Array | float) -> list[Operation]:
    """What keeps each action in its own range: a scaled tanh, as in SAC, or a clip, as in PPO."""
    if is_squashed:
        return [("Tanh",), ("Mul", (high - low) / 2), ("Add", (high + low) / 2)]
    if np.ptp(low) == np.ptp(high) == 0:
        return [("Clip", np.min(low), np.max(high))]
    return [("Max", low), ("Min", high)]  # Clip takes only scalars.


def _sb3_operations(policy: Any) -> list[Operation]:
    """The actor of an SB3 `MlpPolicy`, with its bounds."""
    actor, kind = getattr(policy, "actor", policy), type(policy).__name__
    is_mlp = kind in ("ActorCriticPolicy", "SACPolicy", "NarrowPolicy") and not actor.use_sde
    is_mlp = is_mlp and type(actor.features_extractor).__name__ == "FlattenExtractor"
    if not (is_mlp or (type(policy) is AsymmetricPolicy and not policy.use_sde)):
        raise InputError(f"only the usual MlpPolicy of PPO, A2C or SAC can be exported; this is a {kind}")
    bounds = _bounds(policy.squash_output, policy.action_space.low, policy.action_space.high)
    return [*map(_module_operation, actor_modules(policy)), *bounds]


def _module_operation(module: Any) -> Operation:
    """The operation that does what a torch layer or activation does."""
    kind = type(module).__name__
    if kind == "Linear":
        return "Gemm", module.weight.detach().numpy().T, module.bias.detach().numpy()
    if kind not in _ACTIVATIONS:
        raise InputError(f"a network with {kind} cannot be exported: use {', '.join(_ACTIVATIONS)}")
    return (_ACTIVATIONS[kind],)
