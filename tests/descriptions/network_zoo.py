"""Small networks in the shapes that exporters give them, each with a plain loop that runs one episode."""

import warnings
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

WIDTH, HIDDEN, ACTIONS = 21, 32, 13


def _weights(dtype=np.float32):
    random = np.random.default_rng(0)
    shapes = {"first": (WIDTH, HIDDEN), "recurrent": (HIDDEN, HIDDEN), "head": (HIDDEN, ACTIONS)}
    return {name: (0.15 * random.normal(size=shape)).astype(dtype) for name, shape in shapes.items()}


def save_graph(path, nodes, inputs, outputs, dtype=np.float32, **constants):
    """`nodes` are tuples of an operator, its inputs and its output. `inputs` and `outputs` give shapes."""
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    used = {name for _, names, *_ in nodes for name in names.split()}
    graph = helper.make_graph(
        [helper.make_node(op, names.split(), [out], **dict(*rest)) for op, names, out, *rest in nodes],
        "policy",
        *(
            [helper.make_tensor_value_info(n, kind, s) for n, s in ports.items()]
            for ports in (inputs, outputs)
        ),
        [
            numpy_helper.from_array(np.asarray(x), n)
            for n, x in (_weights(dtype) | constants).items()
            if n in used
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(model.SerializeToString())
    return path


def save_mlp(path, shape=(1, WIDTH), dtype=np.float32, before=(), outputs=None, after=(), **constants):
    """tanh(x @ first) @ head. The nodes `before` go from "obs" to "x"; those `after` make more outputs."""
    nodes = [*(before or [("Identity", "obs", "x")]), ("MatMul", "x first", "linear")]
    nodes += [("Tanh", "linear", "hidden"), ("MatMul", "hidden head", "y"), *after]
    return save_graph(path, nodes, {"obs": shape}, outputs or {"y": None}, dtype, **constants)


def plain_mlp(observations):
    weights = _weights(np.float64)
    return np.tanh(observations @ weights["first"]) @ weights["head"]


def save_rnn(path, names=("obs", "h_in", "actions", "h_out"), batch=1, leading=(), is_state_first=False):
    """h = tanh(obs @ first + h @ recurrent), with a state of shape (*leading, batch, HIDDEN)."""
    obs, h_in, actions, h_out = names
    nodes = [("MatMul", f"{obs} first", "a"), ("MatMul", f"{h_in} recurrent", "b"), ("Add", "a b", "sum")]
    nodes += [("Tanh", "sum", h_out), ("MatMul", f"{h_out} head", actions)]
    state = [*leading, batch, HIDDEN]
    inputs, outputs = {obs: [batch, WIDTH], h_in: state}, {actions: [*leading, batch, ACTIONS], h_out: state}
    if is_state_first:
        inputs, outputs = dict(reversed(inputs.items())), dict(reversed(outputs.items()))
    return save_graph(path, nodes, inputs, outputs)


def plain_rnn(observations):
    weights, hidden, actions = _weights(np.float64), np.zeros(HIDDEN), []
    for observation in observations:
        hidden = np.tanh(observation @ weights["first"] + hidden @ weights["recurrent"])
        actions.append(hidden @ weights["head"])
    return np.array(actions)


def plain_session(path, observations):
    """The untouched file of a network without memory, run row by row."""
    session = onnxruntime.InferenceSession(onnx.load(path).SerializeToString())
    name = session.get_inputs()[0].name
    return np.array([session.run(None, {name: row[None]})[0][0] for row in observations])


def save_script(path, module, example=None):
    """Script the module or, given example inputs, trace it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (torch.jit.script(module) if example is None else torch.jit.trace(module, example)).save(str(path))
    return path


def export_onnx(path, module, example, inputs=None, outputs=None):
    """Export through torch, as Isaac Lab and rsl_rl do."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(module, example, path, input_names=inputs, output_names=outputs, dynamo=False)
    return path


class Actor(nn.Module):
    """A seeded perceptron. `play` runs an episode in eager torch, and subclasses add a memory to both."""

    def __init__(self, layers=1):
        super().__init__()
        with torch.random.fork_rng():
            torch.manual_seed(0)
            self.body = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ELU(), nn.Dropout(0.5))
            self.head = nn.Linear(HIDDEN, ACTIONS)
            self.build(layers)

    def build(self, layers):
        pass

    def forward(self, obs):
        return self.head(self.body(obs))

    def act(self, obs):
        return self(obs[None].to(self.head.weight.dtype))

    @torch.no_grad()
    def play(self, observations):
        self.eval()
        return np.array([self.act(torch.tensor(obs)).flatten().numpy().copy() for obs in observations])


class Unbatched(Actor):
    def forward(self, obs):
        return self.head(self.body(torch.cat([obs[3:], obs[:3]])) + 0 * torch.dot(obs, obs))

    def act(self, obs):
        return self(obs)


class MixesRows(Actor):
    def forward(self, obs):
        return self.head(self.body(obs / (1 + obs.abs().max())))


class Branches(Actor):
    """Row 0 would choose for a whole batch, and only on a value that no probe has."""

    def forward(self, obs):
        return self.head(self.body(-obs if bool(obs[0, 0] == 0.25) else obs))


class Normalised(Actor):
    """Its statistics change only in training, so they are no memory."""

    def build(self, layers):
        self.norm = nn.BatchNorm1d(WIDTH)
        self.norm(torch.randn(9, WIDTH))

    def forward(self, obs):
        return self.head(self.body(self.norm(obs)))


class WithValue(Actor):
    def forward(self, obs):
        return self.body(obs).sum(-1), self.head(self.body(obs)), self.body(obs)

    def act(self, obs):
        return self(obs[None])[1]


class Outputs(NamedTuple):
    std: Tensor
    actions: Tensor


class WithNames(Actor):
    def forward(self, obs, deterministic: bool = True):
        return Outputs(self.head(self.body(obs)).exp(), self.head(self.body(obs)))

    def act(self, obs):
        return self(obs[None]).actions


class LstmInside(Actor):
    """As legged_gym exports one, but for a memory that does not start at zero."""

    def build(self, layers):
        self.rnn = nn.LSTM(WIDTH, HIDDEN, layers)
        self.register_buffer("hidden", torch.randn(layers, 1, HIDDEN))
        self.register_buffer("cell", torch.randn(layers, 1, HIDDEN))

    def forward(self, obs):
        out, (hidden, cell) = self.rnn(obs.unsqueeze(0), (self.hidden, self.cell))
        self.hidden[:] = hidden
        self.cell[:] = cell
        return self.head(out.squeeze(0))


class _Frames(nn.Module):
    def __init__(self):
        super().__init__()
        self.history = torch.zeros(1, 3, WIDTH)

    def forward(self, obs):
        self.history = torch.cat([self.history[:, 1:], obs.unsqueeze(1)], 1)
        return self.history[:, 0] - self.history[:, 1] + obs


class HistoryInside(Actor):
    """Its memory is a plain attribute of a submodule, which is assigned to."""

    def build(self, layers):
        self.frames = _Frames()

    def forward(self, obs):
        return self.head(self.body(self.frames(obs)))


class SlowLatent(Actor):
    """Its memory is a counter, a growing list, and a buffer that changes only at every fifth step."""

    seen: list[Tensor]

    def build(self, layers):
        self.steps, self.seen = 0, []
        self.register_buffer("latent", torch.zeros(1, HIDDEN))

    def forward(self, obs):
        self.steps += 1
        self.seen.append(obs)
        if self.steps % 5 == 0:
            self.latent.copy_(self.body(self.seen[-3]))
        return self.head(self.body(obs) + self.latent)


class GrowingHistory(Actor):
    def build(self, layers):
        self.history = torch.zeros(0, WIDTH)

    def forward(self, obs):
        self.history = torch.cat([self.history, obs])[-4:]
        return self.head(self.body(self.history.mean(0, keepdim=True)))


class Lstm(Actor):
    def build(self, layers):
        self.rnn = nn.LSTM(WIDTH, HIDDEN, layers)
        self.zeros = (torch.zeros(layers, 1, HIDDEN), torch.zeros(layers, 1, HIDDEN))
        self.state = self.zeros

    def forward(self, obs, h, c):
        out, (h, c) = self.rnn(obs.unsqueeze(0), (h, c))
        return self.head(out.squeeze(0)), h, c

    def act(self, obs):
        out, self.state = self.rnn(obs[None, None], self.state)
        return self.head(out)


class LstmOfTuple(Lstm):
    def forward(self, obs, state: tuple[Tensor, Tensor]):
        out, state = self.rnn(obs.unsqueeze(0), state)
        return self.head(out.squeeze(0)), out.sum(), state


class LstmOfOptional(Lstm):
    def forward(self, obs, state: tuple[Tensor, Tensor] | None = None):
        out, new_state = self.rnn(obs.unsqueeze(0), state)
        return self.head(out.squeeze(0)), new_state


class LstmReordered(Lstm):
    def forward(self, c, obs, h):
        action, h, c = super().forward(obs, h, c)
        return h, c, action


class Gru(Actor):
    def build(self, layers):
        self.rnn, self.state = nn.GRU(WIDTH, HIDDEN, layers), torch.zeros(layers, 1, HIDDEN)

    def forward(self, obs, h):
        out, h = self.rnn(obs.unsqueeze(0), h)
        return self.head(out.squeeze(0)), h

    def act(self, obs):
        action, self.state = self(obs[None], self.state)
        return action


class GruCell(Gru):
    def build(self, layers):
        self.rnn, self.state = nn.GRUCell(WIDTH, HIDDEN), torch.zeros(1, HIDDEN)

    def forward(self, obs, h):
        h = self.rnn(obs, h)
        return self.head(h), h
