"""The changes that the diagnosis tries, and its verdict on a walk."""

import dataclasses
import math
import tomllib

import numpy as np
import pytest

from ipgym.envs.description.reading import parse_description, read_description
from ipgym.envs.description.robot import described_robot
from ipgym.envs.description.writing import description_text
from ipgym.evaluation.diagnosis.mistakes import usual_changes
from ipgym.evaluation.diagnosis.variants import VariantBatch
from ipgym.evaluation.diagnosis.verdict import gait_cost, symptoms
from ipgym.evaluation.diagnosis.walk import EnvAdapter, Walk, WalkSettings
from ipgym.evaluation.diagnosis.wording import changed_lines, measurement_lines
from tests.descriptions.toys import JOINTS, LEG_POSE, LEGS, write_description, write_scene

RIGHT = {
    "kp": [200, 180, 160, 220, 60, 50] * 2,
    "action_scale": [0.3, 0.2, 0.1, 0.4, 0.25, 0.15] * 2,
    "torque_limit": [60, 50, 40, 70, 8, 6] * 2,
    "action_clip": 0.4,
    "clock": {"period": 0.8, "offsets": [0, 0.5]},
    "history": {"length": 3},
    "observations": [
        {"term": "base_ang_vel", "scale": 0.25},
        {"term": "command", "scale": [2, 2, 0.25]},
        "clock_sin",
        "joint_pos",
        {"term": "joint_vel", "scale": 0.05, "clip": 0.1},
        "last_action",
        "clock_cos",
        {"term": "constant", "value": [0.7]},
    ],
}
INTERLEAVED = [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11]
GOOD = Walk(WalkSettings(), 20.0, None, 0.55, 0.01, -0.02, 0.03, 0.3, 0.02, 3.0, 0.1, {"knee": 0.0}, 0.0)


def interleaved(values):
    return [values[k] for k in INTERLEAVED]


def terms(*order, **replaced):
    listed = [replaced.get(f"term{k}", term) for k, term in enumerate(RIGHT["observations"])]
    return {"observations": [listed[k] for k in order or range(len(listed))]}


@pytest.fixture(scope="module")
def describe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    write_scene(folder)
    return lambda **keys: read_description(write_description(folder / "toy.toml", **RIGHT | keys))


LISTS = {"default_pose": LEG_POSE} | {key: RIGHT[key] for key in ("kp", "action_scale", "torque_limit")}
MISTAKES = [
    ("joint order", {"joints": interleaved(LEGS)}),
    ("joint order", {"joints": interleaved(LEGS)} | {key: interleaved(LISTS[key]) for key in LISTS}),
    ("joint order", {key: interleaved(LISTS[key]) for key in ("kp", "torque_limit")}),
    ("joint order", {"joints": LEGS[6:] + LEGS[:6]}),
    ("joint order", {"observed_joints": sorted(LEGS)}),
    ("order of terms", terms(3, 1, 2, 0, 4, 5, 6, 7)),
    ("order of terms", terms(0, 2, 3, 4, 5, 1, 6, 7)),
    ("order of terms", terms(term1={"term": "command", "index": [2, 0, 1], "scale": [0.25, 2, 2]})),
    ("history layout", {"history": {"length": 3, "layout": "by_frame", "newest": "first"}}),
    ("scale", terms(term0="base_ang_vel")),
    ("scale", terms(term1="command")),
    ("scale", terms(term3={"term": "joint_pos", "scale": 0.05})),
    ("sine and cosine swapped", terms(0, 1, 6, 3, 4, 5, 2, 7)),
    ("gait clock", {"clock": {"period": 0.4, "offsets": [0, 0.5]}}),
    ("control rate", {"control_hz": 125}),
]


@pytest.mark.parametrize(("kind", "wrong"), MISTAKES)
def test_one_change_of_the_mistakes_kind_restores_the_description(describe, kind, wrong):
    right, description = describe(), describe(**wrong)
    changes = usual_changes(description, described_robot(description))
    assert [change.kind for change in changes if change.description == right] == [kind]


@pytest.mark.parametrize("observed", [None, JOINTS])
def test_the_printed_lines_turn_the_users_file_into_the_changed_description(describe, observed):
    old = describe(observed_joints=observed, default_pose=LEG_POSE + [0.1] * 15 * bool(observed))
    changes = usual_changes(old, described_robot(old))
    assert len({change.description for change in changes} - {old}) == len(changes) > 100
    for change in changes[::5]:
        lines = tomllib.loads("\n".join(changed_lines(old, change.description)))
        assert parse_description(tomllib.loads(old.path.read_text()) | lines, old.path) == change.description
        saved = tomllib.loads(description_text(change.description, old.path.parent))
        assert parse_description(saved, old.path) == change.description


@pytest.mark.thorough
def test_a_variant_in_the_shared_batch_sees_and_moves_as_in_its_own_env(describe):
    base = describe()
    robot, random = described_robot(base), np.random.default_rng(0)
    variants = [describe(**wrong) for _, wrong in MISTAKES[:-1]]
    variants.append(describe(history={"length": 3, "fill": "zeros"}, action_scale=0.5))
    outputs = random.normal(scale=0.3, size=(6, len(variants), len(LEGS)))

    def observations(interface, outputs):
        sim, seen = interface.sim, []
        sim.set_command((0.4, 0.2, -0.3))
        sim.seed([0] * sim.num_envs)
        sim.reset(sim.all_envs)
        for output in outputs:
            seen.append(interface.observe(np.arange(sim.num_envs)))
            sim.step(interface.actions(output), sim.all_envs, output.shape)
        return np.array(seen)

    together = observations(VariantBatch(base, robot, variants), outputs)
    for row, variant in enumerate(variants):
        alone = observations(EnvAdapter(variant, robot), outputs[:, [row]])
        np.testing.assert_allclose(together[:, row], alone[:, 0], atol=1e-4, err_msg=f"variant {row}")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"failure": "fell", "seconds": 1.24}, "it falls after 1.2 s"),
        ({"failure": "not finite"}, "NaN"),
        ({"forward": 0.29}, "too slow, at 0.29 m/s"),
        ({"forward": 1.1}, "too fast"),
        ({"forward": -0.5}, "backward, at 0.50 m/s"),
        ({"forward": 0.0, "step_rate": 0.0}, "stands still"),
        ({"leftward": -0.3}, "drifts to the right"),
        ({"turn_rate": 0.2}, "turns left"),
    ],
)
def test_a_spoilt_walk_has_its_symptom_and_a_higher_cost(fault, words):
    walk = dataclasses.replace(GOOD, **fault)
    (symptom,) = symptoms(walk)
    assert words in symptom
    assert not symptoms(GOOD)
    assert gait_cost(GOOD) < gait_cost(walk) <= math.inf


def test_saturation_names_the_worst_joints_or_says_that_there_is_no_limit():
    shares = {"hip": 0.02, "knee": 0.25, "ankle": 0.0}
    *_, line = measurement_lines(dataclasses.replace(GOOD, saturation=shares, any_saturation=0.26))
    assert line.endswith("26% of the time; most in knee 25%, hip 2.0%")
    assert "no joint has a torque limit" in measurement_lines(dataclasses.replace(GOOD, saturation={}))[-1]
