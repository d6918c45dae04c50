"""Drafts from a network's own metadata, alone or with a config."""

import json

import pytest

from tests.descriptions.draft_sources import (
    KD,
    KP,
    NETWORK_ORDER,
    POSE,
    WIDTH,
    comments,
    csv,
    gaps,
    mjlab_metadata,
    of,
    printed,
    run_draft,
    unitree_config,
    unitree_term,
    unitree_terms,
)
from tests.descriptions.toys import JOINTS, LEGS, TERMS

NEWER = {
    "observation_terms_scale": "0.250,1.000,2.000;2.000;0.250,1.000,0.050,1.000",
    "observation_terms_clip": "-inf;inf,-inf;inf,-inf;inf,-inf;inf,-20.000;20.000,-inf;inf",
    "observation_terms_history_length": "3.000,3.000,3.000,3.000,3.000,3.000",
    "observation_terms_flatten_history_dim": "1.000,1.000,1.000,1.000,1.000,1.000",
}


def holosoma_metadata(joints=NETWORK_ORDER, **keys):
    values = {"dof_names": joints, "kp": of(KP)[: len(joints)], "kd": of(KD)[: len(joints)]} | keys
    return {key: json.dumps(value) for key, value in values.items()}


def test_older_mjlab_lacks_the_rate_and_says_what_it_assumed(tmp_path):
    content = run_draft(tmp_path, metadata=mjlab_metadata())
    assert gaps(content) == {"control_hz"}
    assert (content["joints"], content["kp"], content["kd"]) == (NETWORK_ORDER, of(KP), of(KD))
    assert (content["default_pose"], content["action_scale"]) == (of(POSE), 0.25)
    assert content["observations"] == TERMS
    assert "does not record the terms' scales" in comments(tmp_path)


def test_older_mjlabs_history_shows_in_the_width_and_is_a_gap(tmp_path):
    content = run_draft(tmp_path, metadata=mjlab_metadata(), widths=(4 * WIDTH, len(JOINTS)))
    assert gaps(content) == {"control_hz", "history"}
    assert "{ length = 4 }" in comments(tmp_path)


def test_newer_mjlab_has_scales_clips_and_history(tmp_path, capsys):
    content = run_draft(tmp_path, metadata=mjlab_metadata(**NEWER), widths=(3 * WIDTH, len(JOINTS)))
    assert content["history"] == {"length": 3, "layout": "by_term", "newest": "last", "fill": "first"}
    assert content["observations"] == [
        {"term": "base_ang_vel", "scale": 0.25},
        "projected_gravity",
        {"term": "command", "scale": [2, 2, 0.25]},
        "joint_pos",
        {"term": "joint_vel", "scale": 0.05, "clip": 1},
        "last_action",
    ]
    assert printed(capsys).count("they match") == 2


def test_the_width_that_is_left_for_a_custom_term_is_printed(tmp_path, capsys):
    metadata = mjlab_metadata(observation_names="command,height_scan,actions")
    content = run_draft(tmp_path, metadata=metadata, widths=(3 + 187 + 27, 27))
    assert content["observations"] == ["command", "???", "last_action"]
    assert "which leaves 187" in printed(capsys)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"command_names": "motion"}, {"observations"}),
        ({"joint_stiffness": csv([1] * 27), "joint_damping": csv([-0.0] * 27)}, {"kp", "kd"}),
        ({"action_scale": csv([0.5] * 12)}, {"joints", "kp", "kd"}),
        (NEWER | {"observation_terms_history_length": "3,0,0,0,0,0"}, {"history"}),
    ],
)
def test_what_mjlabs_metadata_cannot_tell_is_a_gap(tmp_path, changes, expected):
    assert gaps(run_draft(tmp_path, metadata=mjlab_metadata(**changes))) == {"control_hz", *expected}


def test_the_scene_tells_which_of_mjlabs_joints_have_gains(tmp_path, capsys):
    metadata = mjlab_metadata(
        joint_names=",".join(["passive", *NETWORK_ORDER]), default_joint_pos=csv([0.7, *of(POSE)])
    )
    assert gaps(run_draft(tmp_path, metadata=metadata, robot=False)) >= {"joints", "kp", "kd"}
    content = run_draft(tmp_path, unitree_config(), metadata)
    assert (gaps(content), content["joints"], content["kp"]) == (set(), NETWORK_ORDER, of(KP))


def test_holosoma_gives_the_joints_and_their_gains(tmp_path):
    content = run_draft(tmp_path, metadata=holosoma_metadata())
    assert gaps(content) == {"control_hz", "default_pose", "action_scale", "observations"}
    assert (content["joints"], content["kp"], content["kd"]) == (NETWORK_ORDER, of(KP), of(KD))
    content = run_draft(tmp_path, metadata=holosoma_metadata(LEGS, action_scale=0.25), widths=(45, 12))
    assert gaps(content) == {"control_hz", "default_pose", "held", "observations"}


def test_a_network_without_metadata_gives_a_skeleton_and_its_widths(tmp_path):
    content = run_draft(tmp_path, metadata={"author": "me"}, widths=(45, 12))
    assert content.keys() - gaps(content) == {"format_version", "network", "robot"}
    for fact in ("45 inputs", "12 joints", "15 actuated joints", '["bent"]', "author"):
        assert fact in comments(tmp_path)


def test_two_sources_fill_each_others_gaps(tmp_path):
    terms = unitree_terms(history_length=2) | {
        "gait_phase": unitree_term(2, params={"period": 0.6}, history_length=2)
    }
    metadata = mjlab_metadata(observation_names=mjlab_metadata()["observation_names"] + ",phase")
    content = run_draft(tmp_path, unitree_config(observations=terms), metadata, robot=False)
    assert gaps(content) == {"robot", "clock"}
    assert (content["joints"], content["control_hz"], content["history"]["length"]) == (NETWORK_ORDER, 50, 2)
    assert content["observations"] == [*TERMS, "clock_sin", "clock_cos"]
    assert "phase in the network's metadata is taken as config.yaml's gait_phase" in comments(tmp_path)


@pytest.mark.parametrize(
    ("metadata", "expected", "quoted"),
    [
        (mjlab_metadata(action_scale="0.5"), {"action_scale"}, "0.25, and the network's metadata has 0.5"),
        (mjlab_metadata(joint_names=",".join(JOINTS)), {"joints"}, json.dumps(JOINTS)),
        (mjlab_metadata(observation_names="command"), {"observations"}, '["command"]'),
        (mjlab_metadata(**NEWER), {"observations", "history"}, "has none"),
        (holosoma_metadata(kd=[9] * 27), {"kd"}, "has 9"),
    ],
)
def test_a_disagreement_is_a_gap_that_quotes_both(tmp_path, capsys, metadata, expected, quoted):
    assert gaps(run_draft(tmp_path, unitree_config(), metadata)) == expected
    for text in (printed(capsys), comments(tmp_path)):
        assert "The sources disagree" in text
        assert quoted in text


def test_a_difference_of_rounding_is_reported_and_is_no_gap(tmp_path):
    content = run_draft(tmp_path, unitree_config(), holosoma_metadata(kp=[kp + 0.04 for kp in of(KP)]))
    assert (gaps(content), content["kp"]) == (set(), of(KP))
    assert "as rounding does, in: kp" in comments(tmp_path)


def test_names_stay_text(tmp_path, capsys):
    names = ['hip"]\ntimestep = 1 #', "knee\x1b[2J\x7f\\"]
    metadata = holosoma_metadata(names) | {'key\nimu = "x"\n': "1"}
    content = run_draft(tmp_path, metadata=metadata, robot=False)
    assert content["joints"] == names
    assert not content.keys() & {"timestep", "imu"}
    run_draft(tmp_path, metadata=mjlab_metadata(observation_names="scan\x1b[2J\nimu = 1"))
    assert "\x1b" not in printed(capsys)
