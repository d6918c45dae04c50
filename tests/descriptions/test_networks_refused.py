"""A file that cannot be run as it is gets an error that names the cause."""

import pickle

import onnx
import pytest
import torch

from ipgym import InputError
from ipgym.policies.networks import NetworkRunner, load_network
from tests.descriptions import network_zoo as zoo, toys
from tests.descriptions.network_zoo import ACTIONS, HIDDEN, WIDTH

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 871168\n"
DAMAGE = {
    "missing": (lambda path: path.unlink(), "is missing: there is no file"),
    "empty": (lambda path: path.write_bytes(b""), "is an empty file"),
    "pointer": (lambda path: path.write_bytes(LFS_POINTER), "Git LFS pointer.*git lfs pull"),
    "halved": (lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]), "truncated"),
    "clipped": (lambda path: path.write_bytes(path.read_bytes()[:-3]), "truncated"),
    "page": (lambda path: path.write_text("<!DOCTYPE html><html>Not found</html>"), "truncated"),
    "folder": (lambda path: (path.unlink(), path.mkdir()), "cannot read"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["a.onnx", "a.onnx.data", "a.pt"])
def test_a_damaged_file_is_named(name, damage, tmp_path, capfd):
    path = tmp_path / name.removesuffix(".data")
    toys.write_torchscript(path) if name == "a.pt" else toys.write_onnx_mlp(path, external=True)
    spoil, message = DAMAGE[damage]
    spoil(tmp_path / name)
    with pytest.raises(InputError, match=message) as caught:
        load_network(path)
    assert str(tmp_path / name) in str(caught.value)
    assert capfd.readouterr() == ("", "")


def test_weights_outside_the_folder_are_not_read(tmp_path):
    model = onnx.load(toys.write_onnx_mlp(tmp_path / "a.onnx", external=True), load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../a.onnx.data"
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/a.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="within its own folder"):
        load_network(tmp_path / "inner/a.onnx")


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.mkdir, ()


@pytest.mark.parametrize(
    "save",
    [
        torch.save,
        lambda content, path: torch.save(content, path, _use_new_zipfile_serialization=False),
        lambda content, path: path.write_bytes(pickle.dumps(content)),
    ],
)
def test_a_checkpoint_is_refused_and_not_unpickled(save, tmp_path):
    save(
        {"model_state_dict": zoo.Actor().state_dict(), "infos": MakesFolder(tmp_path / "ran")},
        tmp_path / "a.pt",
    )
    with pytest.raises(InputError, match=r"not TorchScript.*checkpoint.*torch\.jit\.script"):
        load_network(tmp_path / "a.pt")
    assert not (tmp_path / "ran").exists()


def with_command(path):
    """The estimate has the command's shape, but is no memory."""
    nodes = [("MatMul", "obs first", "y"), ("Tanh", "command", "estimate")]
    inputs, outputs = {"obs": [1, WIDTH], "command": [1, 3]}, {"y": [1, HIDDEN], "estimate": [1, 3]}
    zoo.save_graph(path, nodes, inputs, outputs)


def with_twin_states(path):
    nodes = [("MatMul", "obs first", "y"), ("Tanh", "h", "p"), ("Tanh", "c", "q")]
    state = [1, 4]
    zoo.save_graph(
        path, nodes, {"obs": [1, WIDTH], "h": state, "c": state}, {"y": None, "p": state, "q": state}
    )


class TakesCommand(zoo.Actor):
    def forward(self, obs, command):
        return self.head(self.body(obs) + command), self.body(obs)


class KeepsState(zoo.Actor):
    def forward(self, obs, hidden):
        return self.head(self.body(obs) + hidden)


class TwoActions(zoo.Actor):
    def forward(self, obs):
        return self.head(self.body(obs)).exp(), self.head(self.body(obs))


class NoneIsOnes(zoo.Actor):
    def forward(self, obs, hidden: torch.Tensor | None = None):
        new = self.body(obs) + 1 if hidden is None else self.body(obs) + hidden
        return self.head(new), new


class PlainAttribute(zoo.Actor):
    def build(self, layers):
        self.hidden = torch.zeros(1, HIDDEN)

    def forward(self, obs):
        return self.head(self.hidden.add_(self.body(obs).detach()))


class TwoNames(PlainAttribute):
    def build(self, layers):
        self.hidden = self.same = torch.zeros(1, HIDDEN)

    def forward(self, obs):
        self.hidden.add_(self.body(obs))
        return self.head(self.same)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("write", "message"),
    [
        (with_command, r"cannot tell what to feed its inputs, obs \[1, 21\], command \[1, 3\]"),
        (with_twin_states, "as h_in has h_out"),
        (
            lambda path: zoo.save_mlp(path, after=[("Exp", "y", "z")], outputs={"y": None, "z": None}),
            r"which output is the action.*y \(13 values\), z \(13 values\)",
        ),
        (
            lambda path: zoo.save_mlp(path, after=[("Unheard", "y", "z")], outputs={"z": None}),
            "cannot load.*Unheard",
        ),
        (lambda path: zoo.save_script(path, TakesCommand()), r"forward\(obs: Tensor, command: Tensor\)"),
        (lambda path: zoo.save_script(path, KeepsState()), "one new tensor for each memory"),
        (lambda path: zoo.save_script(path, TwoActions()), "which output is the action"),
        (lambda path: zoo.save_script(path, NoneIsOnes()), "None is not a memory of zeros"),
        (lambda path: zoo.save_script(path, TwoNames()), "two attributes share one tensor"),
        (lambda path: zoo.save_script(path, torch.nn.Module()), "no forward method"),
        pytest.param(
            lambda path: zoo.save_script(path, PlainAttribute().eval(), torch.zeros(1, WIDTH)),
            "turned its memory into a constant",
            marks=pytest.mark.thorough,
        ),
    ],
)
def test_what_cannot_be_matched_is_not_guessed(write, message, tmp_path):
    write(tmp_path / "a")
    with pytest.raises(InputError, match=message) as caught:
        NetworkRunner(load_network(tmp_path / "a"), WIDTH, ACTIONS)
    assert str(tmp_path / "a") in str(caught.value)


@pytest.mark.thorough
@pytest.mark.parametrize("width", [WIDTH - 1, 40 * WIDTH])
def test_a_traced_lstm_of_another_width_raises_and_does_not_crash(width, tmp_path):
    example = torch.zeros(1, WIDTH), torch.zeros(1, 1, HIDDEN), torch.zeros(1, 1, HIDDEN)
    network = load_network(zoo.save_script(tmp_path / "a.pt", zoo.Lstm(), example))
    with pytest.raises(InputError, match=f"does not run on {width} values"):
        NetworkRunner(network, width)
