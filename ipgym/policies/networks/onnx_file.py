"""Reading an ONNX file into memory, with any weights that it keeps in other files, and its RNN nodes."""

import functools
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from ipgym.core.errors import InputError
from ipgym.policies.networks.files import read_network_file

_REARRANGING = (
    "Cast",
    "Concat",
    "Gather",
    "Identity",
    "Reshape",
    "Slice",
    "Split",
    "Squeeze",
    "Transpose",
    "Unsqueeze",
)


def parse_model(path: Path, content: bytes) -> onnx.ModelProto:
    """The model in the content of the file at `path`, without its external weights."""
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.output and model.opset_import):
        raise InputError(
            f"{path} is neither ONNX nor TorchScript, or it is truncated ({len(content):,} bytes): "
            "download or export it again"
        )
    return model


def embed_weights(model: onnx.ModelProto, path: Path) -> None:
    """Read the model's external weights into it, from the folder of its file at `path`.

    onnx's own reader refuses symbolic links, which download caches use, and takes a Git LFS pointer for data.
    """
    role = f"the weights file of {path.name}"
    read = functools.cache(lambda file: read_network_file(file, role))
    for tensor, file, start, length in external_weights(model, path):
        content = read(file)
        if start + length > len(content):
            raise InputError(
                f"{role}, {file}, is truncated: it has {len(content):,} bytes, and needs at least "
                f"{start + length:,}. Download or export it again"
            )
        tensor.raw_data = content[start : start + length] if length else content[start:]
        tensor.data_location = onnx.TensorProto.DEFAULT
        tensor.ClearField("external_data")


def external_weights(model: onnx.ModelProto, path: Path) -> Iterator[tuple[onnx.TensorProto, Path, int, int]]:
    """Each tensor that is stored outside the model, with its file, its offset, and its length or 0."""
    for tensor in _tensors_in(model):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            continue
        place = {entry.key: entry.value for entry in tensor.external_data}
        location = PurePosixPath(place.get("location", "").replace("\\", "/"))
        start, length = place.get("offset") or "0", place.get("length") or "0"
        if location.is_absolute() or ".." in location.parts or not (start + length).isdecimal():
            raise InputError(f"{path} must keep its weights within its own folder; it names {place}")
        file = path.parent / location
        if not file.exists() and (beside_target := path.resolve().parent / location).exists():
            file = beside_target
        yield tensor, file, int(start), int(length)


def recurrent_links(model: onnx.ModelProto) -> set[tuple[str, str]]:
    """The graph's pairs (input, output) that are the first and the last value of one RNN node's state."""
    producers = {name: node for node in model.graph.node for name in node.output}

    def origins(name: str) -> set[str]:
        """The values that were only sliced, joined or reshaped to give this one."""
        if (node := producers.get(name)) is None or node.op_type not in _REARRANGING:
            return {name}
        return set().union(*map(origins, node.input if node.op_type == "Concat" else node.input[:1]))

    return {
        (source, output.name)
        for node in model.graph.node
        if node.op_type in ("LSTM", "GRU", "RNN")
        for first, last in zip(node.input[5:7], node.output[1:], strict=False)  # h, and an LSTM's c
        for output in model.graph.output
        if last in origins(output.name)
        for source in origins(first)
    }


def _tensors_in(message: Any) -> Iterator[onnx.TensorProto]:
    """Every tensor in a part of a model: initializers and constants, in subgraphs and functions too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors_in(part)
