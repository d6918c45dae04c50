"""`ipgym inspect NETWORK`: its files and its flags, bad input, and the released configs."""

import dataclasses
import tomllib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
import yaml
from hypothesis import HealthCheck, given, settings, strategies as st

import ipgym
from ipgym.cli import main
from ipgym.core.errors import InputError
from ipgym.envs.description.reading import read_description
from ipgym.policies.drafts.draft import draft_description
from tests.descriptions.draft_sources import (
    isaac_config,
    mjlab_metadata,
    printed,
    run_draft,
    unitree_config,
    unitree_term,
)
from tests.descriptions.released import POLICIES, needs_released, released
from tests.descriptions.toys import JOINTS, write_onnx_mlp, write_scene, write_torchscript, write_toy

DEPLOY = yaml.dump(unitree_config(), sort_keys=False)
G1 = POLICIES / "robots" / "menagerie_g1.xml"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inspect(*words):
    main(["inspect", *map(str, words)])


def test_paths_are_relative_to_the_draft_and_a_nearby_config_is_suggested(tmp_path, capsys):
    for folder in ("run/exported", "run/params"):
        Path(folder).mkdir(parents=True)
    Path("run/params/deploy.yaml").write_text(DEPLOY)
    network, scene = write_onnx_mlp(Path("run/exported/policy.onnx")), write_scene(tmp_path)
    inspect(network, "--robot", scene, "--out", "new/folder/mine.toml")
    content = tomllib.loads(Path("new/folder/mine.toml").read_text())
    assert (content["network"], content["robot"]) == ("../../run/exported/policy.onnx", "../../scene.xml")
    assert "--config run/exported/../params/deploy.yaml" in printed(capsys)
    assert content["joints"] == "???"


def test_the_gaps_are_refused_by_name_and_an_edited_draft_is_kept(capsys):
    network = write_onnx_mlp(Path("walker.onnx"), metadata=mjlab_metadata(), outputs=27)
    for _ in range(2):
        inspect(network)
    with pytest.raises(InputError, match=r"in: robot, control_hz$"):
        read_description("walker.toml")
    Path("walker.toml").write_text(edited := Path("walker.toml").read_text().replace('"???"', "50"))
    with pytest.raises(SystemExit):
        inspect(network)
    assert "was kept" in printed(capsys)
    assert Path("walker.toml").read_text() == edited


def test_a_config_is_enough_without_its_network(tmp_path, capsys):
    Path("deploy.yaml").write_text(DEPLOY)
    inspect("deploy.yaml", "--robot", write_scene(tmp_path))
    with pytest.raises(InputError, match=r"in: network$"):
        read_description("deploy.toml")
    inspect("later.onnx", "--config", "deploy.yaml", "--robot", "scene.xml")
    assert read_description("later.toml").network.name == "later.onnx"
    assert "There is no file later.onnx yet" in printed(capsys)


@pytest.mark.parametrize("name", ["policy.pt", "policy.onnx"])
def test_torchscript_is_not_opened_whatever_its_name(monkeypatch, capsys, name):
    network = write_torchscript(Path(name))
    for module in (torch, torch.jit):
        monkeypatch.setattr(module, "load", lambda *_, **__: pytest.fail("it was loaded"))
    inspect(network)
    assert "was not opened" in printed(capsys)


def test_metadata_is_read_without_the_external_weights(capsys):
    network = write_onnx_mlp(Path("policy.onnx"), outputs=27, metadata=mjlab_metadata(), external=True)
    Path("policy.onnx.data").unlink()
    inspect(network)
    assert len(tomllib.loads(Path("policy.toml").read_text())["joints"]) == 27
    assert "policy.onnx.data" in printed(capsys)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("policy.onnx --feet foot", "--feet cannot be used"),
        ("deploy.yaml --config deploy.yaml", "--config cannot be used"),
        ("toy.toml --config deploy.yaml", "--config cannot be used"),
        ("scene.xml --config deploy.yaml --robot scene.xml", "--config and --robot cannot be used"),
        ("policy.onnx --out draft.txt", "--out must name a .toml"),
        ("policy.onnx --robot toy.toml", "--robot must name an MJCF scene"),
        ("policy.onnx --config absent.yaml", "cannot read absent.yaml"),
        ("absent.onnx", "there is no file absent.onnx"),
        ("pointer.onnx --config deploy.yaml", "Git LFS pointer"),
    ],
)
def test_a_wrong_command_line_is_refused_and_writes_nothing(tmp_path, capsys, words, message):
    write_toy(tmp_path)
    Path("deploy.yaml").write_text(DEPLOY)
    Path("pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    before = set(tmp_path.iterdir())
    with pytest.raises(SystemExit):
        inspect(*words.split())
    assert message in printed(capsys)
    assert set(tmp_path.iterdir()) == before


def bomb(template):
    levels = [f"a{n + 1}: &a{n + 1} " + template % ", ".join([f"*a{n}"] * 9) for n in range(30)]
    return "\n".join(["a0: &a0 {x: 1}", *levels, DEPLOY])


@pytest.mark.parametrize(
    ("config", "metadata", "message"),
    [
        ("", None, "neither Unitree's deploy.yaml"),
        ("a: [1,\nb: }", None, "not valid YAML (line 2)"),
        (DEPLOY.replace("step_dt: ", "step_dt:\xa0"), None, "no-break spaces"),
        (unitree_config(actions={"JointPositionAction": {}}), None, "JointPositionAction lacks scale"),
        ("a: !!bool 7", None, "not valid YAML"),
        (DEPLOY + "step_dt: 0.01", None, "repeats the key 'step_dt'"),
        (bomb("[%s]"), None, "too large"),
        (bomb("{<<: [%s]}"), None, "too large"),
        ("a: &a [*a]", None, "an alias holds itself"),
        ("[" * 700, None, "nested too deeply"),
        (unitree_config(default_joint_pos=[0, 0]), None, "default_joint_pos has 2 values, where 27"),
        (unitree_config(stiffness=[1, 1]), None, "stiffness has 2 values"),
        (unitree_config(joint_ids_map=[0] * 27), None, "joint_ids_map has 0 more than once"),
        (unitree_config(joint_ids_map=[30]), None, "the actuator 30"),
        (unitree_config(step_dt=0), None, "step_dt must be"),
        (unitree_config(observations={"joint_vel_rel": unitree_term(26)}), None, "26 values, where 27"),
        (None, mjlab_metadata(joint_damping="1,x"), "joint_damping must hold numbers"),
        (None, mjlab_metadata(observation_terms_scale="1,1"), "2 values for 6 observation_names"),
        (None, mjlab_metadata(joint_names=",".join(JOINTS) + "s"), "did you mean 'right_wrist_yaw'"),
        (None, {"dof_names": "[a", "kp": "1", "kd": "1"}, "dof_names is not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_source_is_refused_by_name(tmp_path, capsys, config, metadata, message):
    with pytest.raises(SystemExit):
        run_draft(tmp_path, config, metadata, widths=(45, 27))
    assert message in printed(capsys)
    assert not Path("draft.toml").exists()


def test_a_python_tag_is_never_run(tmp_path, capsys):
    tag = "!!python/object/apply:os.mkdir [was_run]"
    assert run_draft(tmp_path, f"{DEPLOY}extra: {tag}")["control_hz"] == 50
    assert "skipped and never run: !!python/object/apply:os.mkdir" in printed(capsys)
    with pytest.raises(SystemExit):
        run_draft(tmp_path, DEPLOY.replace("step_dt: 0.02", f"step_dt: {tag}"))
    assert "step_dt must be a finite number" in printed(capsys)
    assert not Path("was_run").exists()


def test_numbers_are_read_as_people_write_them(tmp_path):
    typed = (
        DEPLOY.replace("step_dt: 0.02", "step_dt: 2e-2").replace("- 10\n", "- 010\n").replace("-0.3", "-.3")
    )
    assert run_draft(tmp_path, typed) == run_draft(tmp_path, DEPLOY)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.sampled_from([unitree_config, isaac_config]), st.randoms(use_true_random=False))
def test_any_one_wrong_value_gives_a_draft_or_an_input_error(make, random):
    config = parent = yaml.safe_load(yaml.dump(make(), sort_keys=False))
    while True:
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not parent[key] or not isinstance(parent[key], dict | list) or random.random() < 0.25:
            break
        parent = parent[key]
    parent[key] = random.choice([None, "x", -1, 1e300, True, [], {}, [[]], [None], {1: 2}, slice(0, 1, 0)])
    Path("config.yaml").write_text(yaml.dump(config, sort_keys=False))
    try:
        text = draft_description(None, Path("config.yaml"), None, Path("out.toml")).text
    except InputError:
        return
    assert tomllib.loads(text)["robot"] == "???"


def draft_released(name):
    folder = POLICIES / name
    inspect(folder / "policy.onnx", "--config", folder / "deploy.yaml", "--robot", G1)
    return read_description("policy.toml")


@needs_released
@pytest.mark.parametrize("name", ["rl_lab_g1", "rl_mjlab_g1"])
def test_both_released_deploy_files_give_the_released_descriptions(name):
    ours, theirs = draft_released(name), read_description(released(name))
    assert ours.network.samefile(theirs.network)
    assert ours.robot.samefile(theirs.robot)
    assert dataclasses.replace(ours, path=theirs.path, network=theirs.network, robot=theirs.robot) == theirs


@needs_released
@pytest.mark.thorough
@pytest.mark.parametrize("name", ["rl_lab_g1", "rl_mjlab_g1"])
def test_both_released_deploy_files_give_the_same_walk_as_the_released_descriptions(name):
    def walk(file):
        with gym.make("IPBiped-v0", interface=file, command=(0.6, 0, 0)) as env:
            policy, (observation, _) = ipgym.load_policy(file, env), env.reset(seed=0)
            for _ in range(200):
                action = policy.predict(observation)[0]
                yield np.concatenate([observation, action])
                observation, _, has_fallen, _, _ = env.step(action)
                assert not has_fallen

    ours = np.array(list(walk(draft_released(name).path)))
    np.testing.assert_array_equal(ours, list(walk(released(name))))
    assert ours[100:, -29:].std(axis=0).max() > 0.2  # It is stepping.


@needs_released
@pytest.mark.parametrize("name", ["holosoma_ppo_g1", "holosoma_fastsac_g1"])
def test_holosomas_released_metadata_gives_the_released_joints_and_gains(name):
    theirs = read_description(released(name))
    inspect(theirs.network, "--robot", G1, "--out", "draft.toml")
    ours = tomllib.loads(Path("draft.toml").read_text())
    assert tuple(ours["joints"]) == theirs.joints
    np.testing.assert_allclose([ours["kp"], ours["kd"]], [theirs.kp, theirs.kd], atol=5e-4)


@needs_released
def test_the_released_io_descriptor_lacks_only_its_custom_command(capsys):
    network = write_onnx_mlp(Path("policy.onnx"), 5 * (9 + 3 * 14), 14)
    inspect(network, "--config", POLICIES / "isaac_lab_io_descriptor.yaml", "--robot", G1)
    assert printed(capsys).count("they match") == 2
    with pytest.raises(InputError, match=r"in: observations\[2\]$"):
        read_description("policy.toml")
    Path("policy.toml").write_text(Path("policy.toml").read_text().replace('"???",', '"command",'))
    description = read_description("policy.toml")
    assert description.kp[:5] == (100, 100, 100, 100, 300)
    assert description.held.kp[:4] == (300, 90, 60, 20)  # The waist's yaw, then the left shoulder.
    assert (description.action_clip[0][0], description.action_clip[1][0]) == (-19.8, 20.2)
