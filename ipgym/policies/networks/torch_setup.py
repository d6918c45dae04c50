"""Getting torch ready to run a network: loading a TorchScript file, and the settings under which it runs."""

import io
import threading
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ipgym.core.errors import InputError
from ipgym.core.files import ARCHIVE_ERRORS
from ipgym.policies.networks.base import last_line

_RNN_OPERATIONS = ("aten::lstm.input", "aten::gru.input", "aten::rnn_tanh.input", "aten::rnn_relu.input")
_THREAD_COUNT_LOCK = threading.Lock()


def use_one_torch_thread() -> None:
    """Make torch compute on this thread alone, and leave its thread count elsewhere as it was.

    The count belongs to each thread, but setting it also sets the default for new ones. So a thread that ends
    at once sets it back.
    """
    with _THREAD_COUNT_LOCK:
        restorer = threading.Thread(target=torch.set_num_threads, args=[torch.get_num_threads()])
        torch.set_num_threads(1)
        restorer.start()
        restorer.join()


class RnnShapeCheck(TorchDispatchMode):
    """Within it, on this thread, an RNN that is given tensors of the wrong shapes raises.

    Tracing drops the checks of `torch.nn.LSTM`, and the kernels beneath have none: they crash the process.
    """

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Else torch's compiler is imported, which takes seconds.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.name() in _RNN_OPERATIONS:
            sequence, states, weights, _, layers, _, _, is_bidirectional, is_batch_first = args
            h, *c = states if isinstance(states, list | tuple) else [states]
            leading = (layers * (1 + is_bidirectional), sequence.shape[0 if is_batch_first else 1])
            given = [sequence.shape[2:], h.shape, *(state.shape for state in c)]
            needed = [weights[0].shape[1:], (*leading, weights[1].shape[1]), (*leading, len(weights[1]) // 4)]
            if given != needed[: len(given)]:
                raise ValueError(
                    f"its RNN takes {weights[0].shape[1]} values and a state of shape {needed[1]}"
                )
        return func(*args, **(kwargs or {}))


def load_module(path: Path, content: bytes) -> Any:
    """The module in the content of the file at `path`, on the CPU and in evaluation mode."""
    _require_torchscript(path, content)
    try:
        with torch.inference_mode(False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*torch.jit.load")  # It is deprecated, and has no successor.
            module = torch.jit.load(io.BytesIO(content), map_location="cpu").eval()
    except Exception as error:
        raise InputError(f"torch {torch.__version__} cannot load {path}: {last_line(error)}") from None
    if not module._c._has_method("forward"):
        raise InputError(f"{path} has no forward method: export one that maps an observation to an action")
    return module


def _require_torchscript(path: Path, content: bytes) -> None:
    """Refuse a damaged archive, or a checkpoint. Neither is unpickled: only the archive's list is read."""
    names = []
    if content.startswith(b"PK"):
        try:
            names = zipfile.ZipFile(io.BytesIO(content)).namelist()
        except ARCHIVE_ERRORS:
            raise InputError(
                f"{path} is truncated or damaged ({len(content):,} bytes): download or export it again"
            ) from None
    if not any(name.endswith("/constants.pkl") for name in names):
        raise InputError(
            f"{path} is not TorchScript: it looks like a checkpoint or a state_dict, which holds weights but "
            "no network. Export the actor to ONNX, or with torch.jit.script(actor).save(FILE)"
        )
