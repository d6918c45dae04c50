"""Networks from files act as a plain loop over them does, and a row's bits depend on that row alone."""

import copy
import functools
import itertools
import multiprocessing
import subprocess
import sys
import threading

import numpy as np
import onnx
import pytest
import torch

from ipgym.policies.described import DescribedPolicy
from ipgym.policies.networks import NetworkRunner, load_network, network_files, read_metadata
from tests.descriptions import network_zoo as zoo, toys
from tests.descriptions.network_zoo import ACTIONS, HIDDEN, WIDTH
from tests.descriptions.released import NAMES, needs_released, released


def mlp(**options):
    return lambda path: (zoo.save_mlp(path, **options), zoo.plain_mlp)


def rnn(**options):
    return lambda path: (zoo.save_rnn(path, **options), zoo.plain_rnn)


def odd_graph(before, **constants):
    def make(path):
        return zoo.save_mlp(path, before=before, **constants), lambda obs: zoo.plain_session(path, obs)

    return make


def script(kind, layers=1, dtype=torch.float32, example=None):
    def make(path):
        module = kind(layers).to(dtype)
        saved = zoo.save_script(path, copy.deepcopy(module).train(example is None), example)
        return saved, lambda obs: copy.deepcopy(module).play(obs)

    return make


def exported(kind, layers, inputs, outputs, order="osc"):
    def make(path):
        example = [torch.zeros((1, WIDTH) if part == "o" else (layers, 1, HIDDEN)) for part in order]
        saved = zoo.export_onnx(path, kind(layers), tuple(example), inputs, outputs)
        return saved, lambda obs: kind(layers).play(obs)

    return make


ISAAC_LAB = ["obs", "h_in", "c_in"], ["actions", "h_out", "c_out"]
ROW, STATE = torch.zeros(1, WIDTH), torch.zeros(1, 1, HIDDEN)
# Each case: what writes the file and gives its plain loop, and the rows that one call should then take.
# That is None where it depends on how the machine's BLAS rounds.
CASES = {
    "onnx, batch of 1": (mlp(), 16),
    "onnx, any batch": (mlp(shape=["batch", WIDTH]), 16),
    "onnx, batch of 3": (mlp(shape=[3, WIDTH]), 16),
    "onnx, no batch axis": (mlp(shape=[WIDTH]), 16),
    "onnx, rank 3": (mlp(shape=[1, 1, WIDTH]), 16),
    "onnx, symbolic width": (mlp(shape=["batch", "width"]), 16),
    "onnx, no stated shape": (mlp(shape=None), 16),
    "onnx, float64": (mlp(dtype=np.float64), 16),
    "onnx, float16": (mlp(dtype=np.float16), 16),
    "onnx, with a latent": (mlp(outputs={"hidden": [1, HIDDEN], "y": [1, ACTIONS]}), 16),
    "onnx, named among equals": (
        mlp(
            after=[("Exp", "y", "std"), ("Identity", "y", "actions")], outputs={"std": None, "actions": None}
        ),
        16,
    ),
    "onnx, reshaped to 1": (odd_graph([("Reshape", "obs to", "x")], to=[1, WIDTH]), 1),
    "onnx, flattened to 1": (odd_graph([("Reshape", "obs to", "x")], to=[1, -1]), 1),
    "onnx, reshaped to 4": (mlp(shape=[4, WIDTH], before=[("Reshape", "obs to", "x")], to=[4, WIDTH]), 4),
    "onnx, mixes rows": (odd_graph([("ReduceMean", "obs", "mean"), ("Sub", "obs mean", "x")]), 1),
    "onnx, mixes rows faintly": (
        odd_graph(
            [("ReduceMax", "obs", "top"), ("Mul", "top k", "d"), ("Add", "obs d", "x")], k=np.float32(1e-7)
        ),
        1,
    ),
    "onnx, state": (rnn(), 16),
    "onnx, state on axis 1": (rnn(leading=[1]), 16),
    "onnx, state first": (rnn(is_state_first=True), 16),
    "onnx, state of any batch": (rnn(batch="n", leading=[1]), 16),
    "onnx, state of 3 rows": (rnn(batch=3, leading=[1]), 16),
    "onnx, state by shape": (rnn(names=("x", "memory", "y", "z")), 16),
    "onnx, Isaac Lab's LSTM": (exported(zoo.Lstm, 1, *ISAAC_LAB), 16),
    "onnx, LSTM of 2 layers": (exported(zoo.Lstm, 2, *ISAAC_LAB), 16),
    "onnx, LSTM with no names": (exported(zoo.Lstm, 2, None, None), 16),
    "onnx, LSTM reordered": (exported(zoo.LstmReordered, 1, ["c0", "x", "h0"], ["hn", "cn", "y"], "cos"), 16),
    "onnx, GRU": (exported(zoo.Gru, 2, ["obs", "h_in"], ["actions", "h_out"], "os"), 16),
    "torch": (script(zoo.Actor), 32),
    "torch, traced": (script(zoo.Actor, example=ROW), 32),
    "torch, float64": (script(zoo.Actor, dtype=torch.float64), None),
    "torch, float16": (script(zoo.Actor, dtype=torch.float16), None),
    "torch, no batch axis": (script(zoo.Unbatched), 1),
    "torch, mixes rows": (script(zoo.MixesRows), 1),
    "torch, branches": (script(zoo.Branches), 1),
    "torch, normalised": (script(zoo.Normalised), 32),
    "torch, with a value": (script(zoo.WithValue), 32),
    "torch, named outputs": (script(zoo.WithNames), 32),
    "torch, LSTM inside": (script(zoo.LstmInside, 2), 32),
    "torch, history inside": (script(zoo.HistoryInside), 32),
    "torch, counter and list": (script(zoo.SlowLatent), 1),
    "torch, growing history": (script(zoo.GrowingHistory), 1),
    "torch, h and c": (script(zoo.Lstm, 2), 32),
    "torch, h and c, traced": (script(zoo.Lstm, example=(ROW, STATE, STATE)), 32),
    "torch, tuple state": (script(zoo.LstmOfTuple), 32),
    "torch, optional state": (script(zoo.LstmOfOptional, 2), 32),
    "torch, GRU": (script(zoo.Gru), 32),
    "torch, GRU cell": (script(zoo.GruCell), 32),
}


def is_blas_even():
    """Whether torch's matrix products, at the sizes of these networks, round every row of a block alike."""
    for inputs, outputs in itertools.product([WIDTH, HIDDEN], [ACTIONS, HIDDEN, 3 * HIDDEN, 4 * HIDDEN]):
        layer, rows = torch.nn.Linear(inputs, outputs), torch.randn(1, inputs).repeat(32, 1)
        if len(layer(rows).unique(dim=0)) > 1:
            return False
    return True


def episodes(steps, rows, width, seed=0):
    observations = np.random.default_rng(seed).normal(size=(steps, rows, width)).astype(np.float32)
    observations[1, 0, 0] = 0.25  # what `Branches` looks for
    return observations


def play(runner, observations, threads=0, restarts=()):
    """The actions of a batch. `restarts` holds the pairs (step, row) at which a new episode starts."""
    rows = range(observations.shape[1])
    runner = copy.copy(runner)
    runner.run = functools.partial(runner.run, threads=threads)
    policy = DescribedPolicy(runner)
    starts = [[step == 0 or (step, row) in restarts for row in rows] for step in range(len(observations))]
    return np.array(
        [policy.predict(obs, None, start)[0] for obs, start in zip(observations, starts, strict=True)]
    )


def assert_rows_are_independent(runner, rows):
    observations = episodes(3, rows, runner.input_width)
    actions = play(runner, observations, threads=1)
    order = np.random.default_rng(1).permutation(rows)
    assert np.array_equal(play(runner, observations[:, order], threads=5), actions[:, order])
    assert np.array_equal(play(runner, observations[:, 7:8]), actions[:, 7:8])
    spoiled = observations.copy()
    spoiled[:, 0::3], spoiled[:, 1::3] = np.nan, 1e4
    assert np.array_equal(play(runner, spoiled, threads=2)[:, 2::3], actions[:, 2::3])


QUICK = ("onnx, batch of 1", "onnx, mixes rows", "onnx, state on axis 1", "torch, history inside")


@pytest.mark.parametrize(
    "case", [case if case in QUICK else pytest.param(case, marks=pytest.mark.thorough) for case in CASES]
)
def test_a_network_acts_as_a_plain_loop_in_any_row(case, tmp_path):
    make, block_size = CASES[case]
    path, plain = make(tmp_path / "network")
    network = load_network(path)
    runner = NetworkRunner(network, WIDTH, ACTIONS)
    if block_size != 32 or is_blas_even():
        assert block_size in (None, runner.block_size)
    assert network.input_width == WIDTH
    assert network.output_width in (ACTIONS, None)

    observations = episodes(12, 3, WIDTH)
    expected = np.stack([plain(observations[:, row]) for row in range(3)], axis=1)
    expected[6:, 1] = plain(observations[6:, 1])
    actions = play(runner, observations, restarts=[(6, 1)])
    assert actions.dtype == np.float32
    np.testing.assert_allclose(actions, expected, atol=1e-2 if "float16" in case else 1e-5)
    assert_rows_are_independent(runner, 128 if runner.block_size > 1 else 12)


@needs_released
@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:.*torch.jit.load")
@pytest.mark.parametrize("name", NAMES)
def test_a_released_network_runs_in_blocks_as_it_does_alone(name):
    (path,) = [*released(name).parent.glob("*.onnx"), *released(name).parent.glob("*.pt")]
    network = load_network(path)
    runner = NetworkRunner(network, network.input_width, network.output_width)
    assert runner.block_size > 1
    observations = episodes(8, 2, runner.input_width)
    if path.suffix == ".onnx":
        expected = zoo.plain_session(path, observations[:, 1])
    else:
        module = torch.jit.load(path)
        with torch.no_grad():
            expected = np.array([module(torch.tensor(obs[1:]))[0].numpy() for obs in observations])
    np.testing.assert_allclose(play(runner, observations)[:, 1], expected, atol=2e-5, rtol=1e-5)
    assert_rows_are_independent(runner, 128)


@pytest.mark.thorough
def test_narrow_layers_keep_their_bits_in_any_row(tmp_path):
    """For matrices as small as these, MKL rounds a row according to its place."""
    module = torch.nn.Sequential(torch.nn.Linear(11, 7), torch.nn.ELU(), torch.nn.Linear(7, 5))
    assert_rows_are_independent(NetworkRunner(load_network(zoo.save_script(tmp_path / "a", module)), 11), 128)


def test_the_kind_is_told_by_content_and_any_path_works(tmp_path, capfd):
    (folder := tmp_path / "Läufer 步行 (1)").mkdir()
    toys.write_onnx_mlp(tmp_path / "a.onnx", external=True, metadata={"kp": "1,2"})
    (folder / "ré seau.pt").write_bytes((tmp_path / "a.onnx").read_bytes())
    assert read_metadata(folder / "ré seau.pt") == {"kp": "1,2"}  # It needs no weights.
    (folder / "a.onnx.data").symlink_to(tmp_path / "a.onnx.data")  # as in a download cache
    assert network_files(folder / "ré seau.pt") == [folder / "ré seau.pt", folder / "a.onnx.data"]
    toys.write_torchscript(tmp_path / "b.pt").rename(folder / "ré seau.onnx")
    assert read_metadata(folder / "ré seau.onnx") == {}

    observations = episodes(2, 1, toys.WIDTH)
    expected = zoo.plain_session(toys.write_onnx_mlp(tmp_path / "whole.onnx"), observations[:, 0])
    for name in ("ré seau.pt", "ré seau.onnx"):
        network = load_network(folder / name)
        assert (network.input_width, network.output_width) == (toys.WIDTH, 12)
        np.testing.assert_allclose(
            play(NetworkRunner(network, toys.WIDTH), observations)[:, 0], expected, atol=1e-6
        )
    assert capfd.readouterr() == ("", "")


def test_weights_that_an_old_exporter_lists_as_inputs_are_not_inputs(tmp_path):
    model = onnx.load(path := zoo.save_mlp(tmp_path / "a.onnx"))
    model.graph.input.append(onnx.helper.make_tensor_value_info("head", 1, [HIDDEN, ACTIONS]))
    onnx.save(model, path)
    observations = episodes(2, 1, WIDTH)
    actions = play(NetworkRunner(load_network(path), WIDTH), observations)
    np.testing.assert_allclose(actions, zoo.plain_mlp(observations), atol=1e-5)


def test_a_network_that_takes_any_width_states_none(tmp_path):
    nodes = [("Slice", "obs start end axis", "y")]
    path = zoo.save_graph(tmp_path / "a", nodes, {"obs": [1, "n"]}, {"y": None}, start=[0], end=[2], axis=[1])
    network = load_network(path)
    assert (network.input_width, network.output_width) == (None, None)
    assert NetworkRunner(network, 9).output_width == 2


def test_a_network_that_samples_gives_a_warning(tmp_path):
    noisy = [("RandomNormalLike", "obs", "noise"), ("Add", "obs noise", "x")]
    with pytest.warns(UserWarning, match="different actions for the same observations"):
        NetworkRunner(load_network(zoo.save_mlp(tmp_path / "a.onnx", before=noisy)), WIDTH)


def test_torch_keeps_its_thread_count(tmp_path, monkeypatch):
    network = load_network(zoo.save_script(tmp_path / "a.pt", zoo.LstmInside()))
    monkeypatch.setattr(network.pool, "_executors", {})  # so that its threads start within this test
    before, counts = torch.get_num_threads(), []
    try:
        torch.set_num_threads(3)
        play(NetworkRunner(network, WIDTH), episodes(2, 128, WIDTH))
        counts += network.pool.map(lambda _: torch.get_num_threads(), [0])
        (thread := threading.Thread(target=lambda: counts.append(torch.get_num_threads()))).start()
        thread.join()
        assert [*counts, torch.get_num_threads()] == [1, 3, 3]
    finally:
        torch.set_num_threads(before)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("write", [toys.write_onnx_lstm, toys.write_torchscript])
def test_a_forked_child_starts_its_own_threads(write, tmp_path):
    runner, observations = NetworkRunner(load_network(write(tmp_path / "a")), 45), episodes(2, 128, 45)
    expected = play(runner, observations, threads=2)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not np.array_equal(play(runner, observations, threads=2), expected)),
        daemon=True,
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.thorough
def test_an_onnx_file_does_not_import_torch(tmp_path):
    code = (
        "import pathlib, sys; from ipgym.policies import networks, source\n"
        "networks.NetworkRunner(networks.load_network(pathlib.Path(sys.argv[1])), 45)\n"
        "print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", code, toys.write_onnx_lstm(tmp_path / "a.onnx")]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("False\n", "")
