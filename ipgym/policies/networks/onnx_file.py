"""Reading an ONNX file into memory, with any weights that it keeps in other files."""

import functools
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from ipgym.core.errors import InputError
from ipgym.policies.networks.files import read_network_file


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
    for tensor in _tensors_in(model):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            continue
        place = {entry.key: entry.value for entry in tensor.external_data}
        location = PurePosixPath(place.get("location", "").replace("\\", "/"))
        start, length = place.get("offset", "0"), place.get("length", "0")
        if location.is_absolute() or ".." in location.parts or not (start + length).isdecimal():
            raise InputError(f"{path} must keep its weights within its own folder; it names {place}")
        file = path.parent / location
        if not file.exists() and (beside_target := path.resolve().parent / location).exists():
            file = beside_target
        content, first = read(file), int(start or 0)
        end = first + int(length) if int(length or 0) else len(content)
        if max(first, end) > len(content):
            raise InputError(
                f"{role}, {file}, is truncated: it has {len(content):,} bytes, and needs at least "
                f"{max(first, end):,}. Download or export it again"
            )
        tensor.raw_data, tensor.data_location = content[first:end], onnx.TensorProto.DEFAULT
        tensor.ClearField("external_data")


def _tensors_in(message: Any) -> Iterator[onnx.TensorProto]:
    """Every tensor in a part of a model: initializers and constants, in subgraphs and functions too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors_in(part)
