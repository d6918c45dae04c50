"""Running an ONNX file with onnxruntime."""

import copy
import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from ipgym.core.errors import InputError, error_context
from ipgym.core.records import Array
from ipgym.policies.networks.base import Call, Function, Network, blank_observations, last_line
from ipgym.policies.networks.onnx_file import embed_weights, parse_model, recurrent_links
from ipgym.policies.networks.onnx_ports import Port, match_ports
from ipgym.policies.networks.threads import WorkerPool

_FATAL_ONLY = 4  # onnxruntime's log level. Its errors are raised as well, and some of them are expected.
_DTYPES = {"float": "float32", "double": "float64"}  # where NumPy's name is not ONNX's


class OnnxNetwork(Network):
    """An ONNX graph with one input for the observation, and an input and an output for each state tensor."""

    pool = WorkerPool()
    block_size = 16

    def __init__(self, path: Path, content: bytes) -> None:
        super().__init__(path)
        self._model = parse_model(path, content)
        embed_weights(self._model, path)
        try:
            self._session = _open_session(self._model)
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            version = onnxruntime.__version__
            raise InputError(f"onnxruntime {version} cannot load {path}: {last_line(error)}") from None
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        with error_context(str(path)):
            self._ports = match_ports(
                [*map(_port, inputs)], [*map(_port, outputs)], recurrent_links(self._model)
            )
        if self._ports.width is not None:
            self.input_width = self._ports.width

    def prepare(self, width: int) -> Call:
        ports = self._ports
        if not ports.observation.dtype.startswith("float"):
            raise InputError(f"its input {ports.observation} holds {ports.observation.dtype}, not floats")
        has_batch_axis = len(ports.observation.shape) != 1
        function = self._function(self._session, has_batch_axis)
        try:
            shapes = [[size or 1 for size in port.shape] for port in ports.states]
            states = tuple(
                np.zeros(shape, port.dtype) for shape, port in zip(shapes, ports.states, strict=True)
            )
            outputs, next_states = function(blank_observations(ports.rows, width), states)
        except Exception as error:
            raise InputError(f"it does not run on {width} values: {last_line(error)}") from None
        for port, state, renewed in zip(ports.states, states, next_states, strict=True):
            if renewed.shape != state.shape:
                raise InputError(f"its memory {port} comes back with another shape, {list(renewed.shape)}")
        widths = [
            (port.name, np.size(out) // ports.rows) for port, out in zip(ports.outputs, outputs, strict=True)
        ]
        is_half = any(
            tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in self._model.graph.initializer
        )
        precision = float(np.finfo(np.float16 if is_half else np.float32).eps)
        return Call(function, ports.rows, states, widths, self._with_dynamic_batch, precision)

    def _likely_widths(self) -> Iterable[int]:
        return [*(size for tensor in self._model.graph.initializer for size in tensor.dims), *range(2, 1025)]

    def _with_dynamic_batch(self) -> Function | None:
        """The graph in which no input, output or value between them has a stated shape."""
        model = copy.deepcopy(self._model)
        model.graph.ClearField("value_info")
        inputs = {port.name for port in (self._ports.observation, *self._ports.states)}
        for value in [*(value for value in model.graph.input if value.name in inputs), *model.graph.output]:
            if value.type.HasField("tensor_type"):
                value.type.tensor_type.ClearField("shape")
        try:
            return self._function(_open_session(model), has_batch_axis=True)
        except Exception:
            return None

    def _function(self, session: Any, has_batch_axis: bool) -> Function:
        ports, run_options = self._ports, onnxruntime.RunOptions()
        run_options.log_severity_level = _FATAL_ONLY
        run = functools.partial(session.run, [port.name for port in (*ports.outputs, *ports.next_states)])
        row_shape, num_outputs = ports.row_shape, len(ports.outputs)

        def function(observations: Array, states: Sequence[Array]) -> tuple[list[Array], list[Array]]:
            shaped = observations.reshape((len(observations), *row_shape) if has_batch_axis else row_shape)
            given = zip((ports.observation, *ports.states), (shaped, *states), strict=True)
            results = run({port.name: np.asarray(x, port.dtype, order="C") for port, x in given}, run_options)
            return results[:num_outputs], results[num_outputs:]

        return function


def _open_session(model: onnx.ModelProto) -> Any:
    """A session that computes on its caller's thread, and starts none of its own."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    session.disable_fallback()  # It would print, and try the same provider again.
    return session


def _port(argument: Any) -> Port:
    shape = tuple(size if isinstance(size, int) and size > 0 else None for size in argument.shape or ())
    element = argument.type.removeprefix("tensor(").removesuffix(")")
    return Port(argument.name, shape, _DTYPES.get(element, element))
