"""Drafts from Unitree's deploy.yaml and from Isaac Lab's IO descriptor."""

import math

import numpy as np
import pytest

from ipgym.envs.description.format import History
from ipgym.envs.description.reading import read_description
from tests.descriptions.draft_sources import (
    ACTUATORS,
    KD,
    KP,
    NETWORK_ORDER,
    POSE,
    WIDTH,
    comments,
    gaps,
    isaac_action,
    isaac_config,
    isaac_term,
    of,
    printed,
    run_draft,
    unitree_config,
    unitree_term,
    unitree_terms,
)
from tests.descriptions.toys import JOINTS, LEGS, TERMS, UPPER_BODY

LEG_IDS = [NETWORK_ORDER.index(joint) for joint in LEGS]


def drafted(folder, config, **options):
    run_draft(folder, config, **options)
    return read_description(folder / "draft.toml")


def test_unitrees_gains_are_in_the_scenes_order_and_its_pose_in_the_networks(tmp_path, capsys):
    description = drafted(tmp_path, unitree_config())
    assert list(description.joints) == NETWORK_ORDER
    assert (list(description.kp), list(description.kd)) == (of(KP), of(KD))
    assert list(description.default_pose) == of(POSE)
    assert [term.name for term in description.observations] == TERMS
    assert (description.control_hz, description.history, description.held) == (50, History(), None)
    assert f"the network takes {WIDTH}: they match" in printed(capsys)


def test_without_a_scene_only_the_scene_and_the_names_are_gaps(tmp_path):
    content = run_draft(tmp_path, unitree_config(), robot=False)
    assert gaps(content) == {"robot", "joints"}
    assert content["kp"] == of(KP)
    assert ", ".join(map(str, unitree_config()["joint_ids_map"])) in comments(tmp_path)


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize(("switch", "layout"), [(False, "by_term"), (True, "by_frame")])
def test_use_gym_history_asks_for_frames(tmp_path, is_grouped, switch, layout):
    terms = {"use_gym_history": switch} | unitree_terms(history_length=4)
    config = unitree_config(observations={"obs": terms} if is_grouped else terms)
    assert drafted(tmp_path, config).history == History(4, layout, "last", "first")


def test_histories_that_differ_are_a_gap_and_count_in_the_width(tmp_path, capsys):
    terms = unitree_terms() | {"base_ang_vel": unitree_term(3, history_length=5)}
    assert gaps(run_draft(tmp_path, unitree_config(observations=terms))) == {"history"}
    assert f"gives {WIDTH + 12} observations" in printed(capsys)


@pytest.mark.parametrize("scale_first", [False, True])
@pytest.mark.parametrize("clip", [[-1, 2], [0.5, 2], [-math.inf, 1]])
@pytest.mark.parametrize("scale", [[0.25] * 3, [2, -0.5, 0]])
def test_a_clipped_term_gives_the_sources_values(tmp_path, scale_first, clip, scale):
    terms = {"scale_first": scale_first, "base_ang_vel": unitree_term(3, clip=clip) | {"scale": scale}}
    (term,) = drafted(tmp_path, unitree_config(observations=terms)).observations
    values = np.random.default_rng(0).normal(0, 5, (100, 3))
    expected = np.clip(values * scale, *clip) if scale_first else np.clip(values, *clip) * scale
    np.testing.assert_allclose(np.clip(values * term.scale, *term.clip), expected, atol=1e-9)


def test_a_clip_on_the_targets_gives_the_sources_targets(tmp_path):
    scale, clip = np.linspace(-0.55, 0.8, len(JOINTS)), [[-0.4, 0.3 + n / 10] for n in range(len(JOINTS))]
    description = drafted(tmp_path, unitree_config({"scale": scale.tolist(), "clip": clip}))
    actions = np.random.default_rng(0).normal(0, 5, (100, len(JOINTS)))
    targets = description.default_pose + np.clip(actions, *description.action_clip) * description.action_scale
    np.testing.assert_allclose(targets, np.clip(actions * scale + of(POSE), *np.transpose(clip)), atol=1e-9)
    assert "last_action is clipped too" in comments(tmp_path)


def test_gait_phase_is_a_sine_then_a_cosine_and_its_rest_is_a_gap(tmp_path):
    terms = {"gait_phase": unitree_term(2, params={"period": 0.6}) | {"scale": [1, 3]}}
    content = run_draft(tmp_path, unitree_config(observations=terms))
    assert content["observations"] == ["clock_sin", {"term": "clock_cos", "scale": 3}]
    assert content["clock"] == {"period": 0.6, "at_rest": "???"}


def test_joint_ids_pick_the_driven_and_the_observed_joints(tmp_path):
    action = {"joint_ids": LEG_IDS, "scale": [0.25] * 12, "offset": of(POSE, LEGS)}
    terms = {
        "joint_pos_rel": unitree_term(len(JOINTS), params={"asset_cfg": {"joint_ids": slice(None)}}),
        "joint_vel_rel": unitree_term(3, params={"asset_cfg": {"joint_ids": slice(1, 6, 2)}}),
    }
    description = drafted(tmp_path, unitree_config(action, observations=terms))
    assert (list(description.joints), list(description.kp)) == (LEGS, of(KP, LEGS))
    assert (list(description.observed_joints), list(description.default_pose)) == (NETWORK_ORDER, of(POSE))
    assert [term.index for term in description.observations] == [None, (1, 3, 5)]
    assert list(description.held.kp) == of(KP, UPPER_BODY[::-1])


@pytest.mark.parametrize("order", [ACTUATORS, LEGS])
def test_a_map_of_only_the_legs_leaves_the_held_gains_open(tmp_path, order):
    config = unitree_config(
        {"scale": 0.25, "offset": of(POSE, LEGS)},
        joint_ids_map=[ACTUATORS.index(joint) for joint in LEGS],
        default_joint_pos=of(POSE, LEGS),
        stiffness=[KP[joint] * (joint in LEGS) for joint in order],
        damping=[KD[joint] * (joint in LEGS) for joint in order],
        observations={"last_action": unitree_term(12)},
    )
    content = run_draft(tmp_path, config)
    assert (gaps(content), content["joints"], content["kd"]) == ({"held"}, LEGS, of(KD, LEGS))


def test_of_several_groups_the_one_named_as_the_networks_input_is_read(tmp_path):
    other = {"last_action": unitree_term(len(JOINTS))}
    content = run_draft(tmp_path, unitree_config(observations={"critic": other, "obs": unitree_terms()}))
    assert content["observations"] == TERMS
    content = run_draft(tmp_path, unitree_config(observations={"past": other, "now": unitree_terms()}))
    assert gaps(content) == {"observations"}


@pytest.mark.parametrize(
    ("config", "gap"),
    [
        (unitree_config({"offset": [0.0] * len(JOINTS)}), "default_pose"),
        (unitree_config(actions={"JointVelocityAction": {"scale": 1, "offset": of(POSE)}}), "action_scale"),
        (unitree_config(observations={"height_scan": unitree_term(187)}), "observations"),
        (unitree_config(observations={"joint_pos": unitree_term(len(JOINTS))}), "observations"),
        (unitree_config(observations={"velocity_commands": unitree_term(4)}), "observations"),
        (unitree_config(observations={"evil.py:run": unitree_term(1)}), "observations"),
        (unitree_config(step_dt=0.005), "timestep"),
        (isaac_config([isaac_term("base_ang_vel", 3, full_path="mine.mdp.base_ang_vel")]), "observations"),
        (isaac_config([isaac_term("base_ang_vel", 3, extras={"modifiers": ["filter"]})]), "observations"),
        (isaac_config([isaac_term("generated_commands", 7)]), "observations"),
        (
            isaac_config([isaac_term("joint_pos_rel", 12, joint_names=LEGS, joint_pos_offsets=[1] * 12)]),
            "observations",
        ),
        (
            isaac_config(actions=[isaac_action(full_path="isaaclab.envs.mdp.JointEffortAction")]),
            "action_scale",
        ),
        (isaac_config(actions=[isaac_action(offset=0.0)]), "default_pose"),
    ],
)
def test_what_a_description_cannot_say_is_a_gap(tmp_path, config, gap):
    assert gaps(run_draft(tmp_path, config)) == {gap}


def test_the_commands_ranges_are_noted(tmp_path):
    ranges = {"lin_vel_x": [-0.5, 0.4], "heading": None}
    run_draft(tmp_path, unitree_config(commands={"base_velocity": {"ranges": ranges}}))
    assert "lin_vel_x -0.5 to 0.4. A description does not limit them" in comments(tmp_path)


def test_a_rounded_step_gives_the_whole_rate_and_says_so(tmp_path):
    assert run_draft(tmp_path, unitree_config(step_dt=0.0167))["control_hz"] == 60
    assert "1/60 s" in comments(tmp_path)
    assert run_draft(tmp_path, unitree_config(step_dt=0.012))["control_hz"] == pytest.approx(1 / 0.012)


def test_isaac_labs_descriptor_gives_a_whole_description(tmp_path, capsys):
    description = drafted(tmp_path, isaac_config(), widths=(45, 12))
    assert (list(description.joints), list(description.observed_joints)) == (LEGS, NETWORK_ORDER)
    assert (list(description.default_pose), list(description.kd)) == (of(POSE), of(KD, LEGS))
    assert list(description.held.kd) == of(KD, UPPER_BODY[::-1])
    assert (description.control_hz, description.timestep, description.action_clip) == (50, 0.002, None)
    assert description.observations[0].scale == (0.2,)
    output = printed(capsys)
    assert (output.count("they match"), "armature" in output) == (2, False)


def test_isaac_labs_action_terms_are_joined_and_an_unflattened_history_is_by_frame(tmp_path):
    actions = [isaac_action(LEGS[6:], scale=[0.1] * 6, clip=[[-1, 1]] * 6), isaac_action(LEGS[:6])]
    terms = [isaac_term("last_action", 12, {"history_length": 3, "flatten_history_dim": False})]
    description = drafted(tmp_path, isaac_config(terms, actions))
    assert list(description.joints) == LEGS[6:] + LEGS[:6]
    assert description.action_scale == (0.1,) * 6 + (0.5,) * 6
    assert description.action_clip[1][::6] == pytest.approx([13, 1e9])
    assert description.history == History(3, "by_frame")


def test_what_stays_as_in_the_scene_is_printed_and_commented(tmp_path, capsys):
    terms, armature = [isaac_term("last_action", 12)], [0.02] * 26 + [0.5]
    run_draft(tmp_path, isaac_config(terms, default_joint_armature=armature, effort_limits=[9] * 27))
    for text in (printed(capsys), comments(tmp_path)):
        assert f"at 1 of 27 joints, most at {NETWORK_ORDER[-1]}: 0.5 in training, and 0.02" in text
        assert "effort_limits" in text
        assert "held at 0" in text
        assert "DO NOT MATCH" in text
