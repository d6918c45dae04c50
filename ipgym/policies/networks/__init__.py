"""Running a network that was trained elsewhere, from its ONNX or TorchScript file.

`load_network` opens a file, and `NetworkRunner` runs it on a batch, with a memory for each row. onnxruntime
and torch are each imported only for a file that needs it.
"""

from pathlib import Path

from ipgym.policies.networks.base import Memory, Network
from ipgym.policies.networks.files import is_torch_file, read_network_file
from ipgym.policies.networks.runner import NetworkRunner

__all__ = [
    "Memory",
    "Network",
    "NetworkRunner",
    "is_torch_file",
    "load_network",
    "network_files",
    "read_metadata",
]


def load_network(path: Path) -> Network:
    """Open an ONNX or a TorchScript file, whatever its suffix. Opening TorchScript runs the code in it.

    Raises:
        InputError: If the file, or its external weights, are missing, damaged or of another kind.
    """
    content = read_network_file(path)
    if is_torch_file(path):
        from ipgym.policies.networks.torchscript import TorchScriptNetwork

        return TorchScriptNetwork(path, content)
    from ipgym.policies.networks.onnx_network import OnnxNetwork

    return OnnxNetwork(path, content)


def network_files(path: Path) -> list[Path]:
    """A network's file, then each file of its external weights. TorchScript has none, and is not opened."""
    content = read_network_file(path)
    if is_torch_file(path):
        return [path]
    from ipgym.policies.networks.onnx_file import external_weights, parse_model

    weights = external_weights(parse_model(path, content), path)
    return [path, *dict.fromkeys(file for _, file, _, _ in weights)]


def read_metadata(path: Path) -> dict[str, str]:
    """An ONNX file's metadata. It needs no external weights. TorchScript has none, and is not opened."""
    content = read_network_file(path)
    if is_torch_file(path):
        return {}
    from ipgym.policies.networks.onnx_file import parse_model

    return {entry.key: entry.value for entry in parse_model(path, content).metadata_props}
