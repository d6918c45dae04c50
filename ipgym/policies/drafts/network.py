"""What a network's file tells about itself. TorchScript is never opened, since that runs its code."""

import dataclasses
from pathlib import Path

from ipgym.core.errors import InputError
from ipgym.policies.networks.files import is_torch_file, read_network_file
from ipgym.policies.networks.onnx_file import parse_model
from ipgym.policies.networks.onnx_network import OnnxNetwork


@dataclasses.dataclass(frozen=True)
class NetworkFacts:
    """A network's metadata and widths.

    Attributes:
        metadata: The ONNX file's.
        inputs: The names of its inputs.
        input_width: The length of an observation, if it is known.
        output_width: The length of an action, if it is known.
        notes: Why those are not known.
    """

    metadata: dict[str, str] = dataclasses.field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    input_width: int | None = None
    output_width: int | None = None
    notes: tuple[str, ...] = ()


def read_network(path: Path) -> NetworkFacts:
    """Read a network's file. One that is missing or damaged raises an `InputError`."""
    content = read_network_file(path)
    if is_torch_file(path):
        reason = "opening a torch file runs code"
        return NetworkFacts(notes=(f"{path.name} was not opened, so its widths are not known: {reason}.",))
    model = parse_model(path, content)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    inputs = tuple(port.name for port in model.graph.input)
    if not all(isinstance(text, str) for text in (*metadata, *metadata.values(), *inputs)):
        raise InputError(f"{path} is damaged: its metadata is not UTF-8 text. Download or export it again")
    try:
        network = OnnxNetwork(path, content)
    except InputError as error:  # Its metadata is of use all the same.
        return NetworkFacts(metadata, inputs, notes=(f"The network cannot be run as it is: {error}.",))
    return NetworkFacts(metadata, inputs, network.input_width, network.output_width)
