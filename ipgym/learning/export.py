"""A policy as an ONNX file that goes from the raw observation to the clipped action."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.files import make_folder, write_bytes
from ipgym.core.imports import import_extra
from ipgym.policies.interface import Interface
from ipgym.policies.network import Network, Normaliser
from ipgym.policies.protocol import Policy
from ipgym.policies.sb3 import ModelPolicy

_OPSET, _IR_VERSION = 17, 8  # old enough for the runtimes on robots
_ACTIVATIONS = {"ELU": "Elu", "ReLU": "Relu", "Tanh": "Tanh"}

Operation = tuple[Any, ...]
"""An ONNX operator, and the constants that follow the running value as its inputs."""


def export_onnx(policy: Policy, interface: Interface, path: Path) -> None:
    """The input "observation" and the output "action" are float32, with a batch axis of any length."""
    onnx = import_extra("onnx", "onnx", "exporting")
    operations, nodes, constants = _operations(policy), [], []
    names = ["observation", *(f"value_{k}" for k in range(1, len(operations))), "action"]
    for k, (operator, *arrays) in enumerate(operations):
        own = [onnx.numpy_helper.from_array(np.float32(a), f"constant_{k}_{j}") for j, a in enumerate(arrays)]
        nodes.append(onnx.helper.make_node(operator, [names[k], *(c.name for c in own)], [names[k + 1]]))
        constants += own
    sizes = {"observation": sum(interface.terms.values()), "action": len(interface.joints)}
    inputs, outputs = (
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]
        for name, size in sizes.items()
    )
    model = onnx.helper.make_model(
        onnx.helper.make_graph(nodes, "policy", inputs, outputs, constants),
        producer_name="ipgym",
        ir_version=_IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
    )
    described = vars(interface) | {"terms": list(interface.terms.items())}
    onnx.helper.set_model_props(model, {name: json.dumps(value) for name, value in described.items()})
    make_folder(path.parent)
    write_bytes(path, model.SerializeToString())


def _operations(policy: Policy) -> list[Operation]:
    if isinstance(policy, Network):
        layers = zip(policy.weights, policy.biases, strict=True)
        dense = [step for weight, bias in layers for step in (("Gemm", weight, bias), ("Elu",))][:-1]
        limit = policy.action_limit
        return [*_normalising(policy.normaliser), *dense, *_bounding(policy.is_squashed, -limit, limit)]
    if isinstance(policy, ModelPolicy):
        return [*_normalising(policy.normaliser), *_sb3_operations(policy.policy)]
    raise InputError(
        "only a plain network can be exported. A baseline, alone or under a residual, is a program with a "
        "memory: make a network of it with `ipgym train --imitate`"
    )


def _normalising(normaliser: Normaliser | None) -> list[Operation]:
    if normaliser is None:
        return []
    # The mean goes in two parts: beside a small deviation, one float32 of it would lose too much.
    coarse = normaliser.mean.astype(np.float32)
    steps = [("Sub", coarse), ("Sub", normaliser.mean - coarse), ("Div", normaliser.deviation)]
    return [*steps, ("Clip", -normaliser.clip, normaliser.clip)]


def _bounding(is_squashed: bool, low: float, high: float) -> list[Operation]:
    return [("Tanh",), ("Mul", high)] if is_squashed else [("Clip", low, high)]


def _sb3_operations(policy: Any) -> list[Operation]:
    actor, kind = getattr(policy, "actor", policy), type(policy).__name__
    is_plain = kind in ("ActorCriticPolicy", "SACPolicy", "NarrowPolicy") and not actor.use_sde
    if not is_plain or type(actor.features_extractor).__name__ != "FlattenExtractor":
        raise InputError(f"only the usual MlpPolicy of PPO, A2C or SAC can be exported; this is a {kind}")
    is_sac = actor is not policy
    modules = [*actor.latent_pi, actor.mu] if is_sac else [*actor.mlp_extractor.policy_net, actor.action_net]
    bounds = policy.action_space
    return [*map(_operation_of, modules), *_bounding(is_sac, bounds.low.min(), bounds.high.max())]


def _operation_of(module: Any) -> Operation:
    kind = type(module).__name__
    if kind == "Linear":
        return "Gemm", module.weight.detach().numpy().T, module.bias.detach().numpy()
    if kind not in _ACTIVATIONS:
        raise InputError(f"a network with {kind} cannot be exported: use {', '.join(_ACTIVATIONS)}")
    return (_ACTIVATIONS[kind],)
