"""Tasks that users define, on public names only."""

import pickle
import re
import runpy

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.pages import ROOT
from ipgym import InputError, Task, TaskComponent

# Those of the example too, since each new set of fields compiles the kernels again.
FIELDS = {"waypoint": (0.0, 0.0), "is_there": False, "reached": 0}


def draw(batch):
    batch.set(waypoint=np.column_stack([batch.uniform(1, 2), batch.uniform(3, 4)]))


def count(batch):
    batch.set(reached=batch.state.reached + 1)


def wander(batch):
    batch.set(command=np.outer(batch.uniform(0, 1), (1, 0, 0)), is_there=batch.state.reached % 2 == 1)


def waypoint(state):
    return state.waypoint


def reached(state):
    return state.reached


TASK = Task(
    components=[
        TaskComponent(
            fields=FIELDS,
            reset=draw,
            before_step=count,
            after_step=wander,
            observations={"goal": waypoint},
            rewards={"count": (reached, 0.5)},
            info=["reached", "is_there"],
        )
    ]
)
STILL = np.zeros(12)


def started(task=TASK, **options):
    env = gym.make("IPBiped-v0", task=task, **options).unwrapped
    env.reset(seed=0)
    return env


def test_the_example_is_short_and_coros_walks_its_waypoints(capsys):
    path = ROOT / "examples" / "custom_task.py"
    assert len(path.read_text().splitlines()) < 40
    runpy.run_path(str(path))
    counts = [int(number) for number in re.findall(r"\d+", capsys.readouterr().out.partition(":")[2])]
    assert len(counts) == 8
    assert 4 <= min(counts) <= max(counts) <= 6  # 14 m of walking, and under 3 m between waypoints


def test_a_task_with_the_settings_of_a_built_in_one_gives_its_bits():
    ours, theirs = started(Task(forward=0, is_pushed=True)), started("Stand")
    for _ in range(10):
        np.testing.assert_array_equal(ours.step(STILL)[0], theirs.step(STILL)[0])
    assert ours.snapshot().pushes["start"].tolist() == theirs.snapshot().pushes["start"].tolist()


def test_fields_reach_the_observation_the_reward_and_the_info_and_start_anew_at_a_reset():
    env = started()
    for step in (1, 2, 3):
        observation, reward, _, _, info = env.step(STILL)
        assert (info["reached"], info["is_there"]) == (step, step % 2 == 1)
        assert info["reward_terms"]["count"] == 0.5 * step
        assert reward == pytest.approx(sum(info["reward_terms"].values()))
    assert env.observation_terms["goal"] == slice(90, 92)
    assert observation[90:] == pytest.approx(env.state.waypoint)
    assert 1 <= observation[90] < 2 < 3 <= observation[91] < 4
    assert env.reset()[0][90] != observation[90]
    assert env.state.reached == 0


def test_the_options_change_a_components_terms_like_any_other():
    env = started(observations=["goal", "zmp"], rewards={"count": 2})
    assert env.observation_terms == {"goal": slice(0, 2), "zmp": slice(2, 4)}
    assert env.step(STILL)[4]["reward_terms"]["count"] == 2
    env = started(observations={"goal": False}, rewards={"count": None})
    assert "goal" not in env.observation_terms
    assert "count" not in env.step(STILL)[4]["reward_terms"]


def test_a_component_commands_from_the_first_observation_unless_the_user_does():
    env = gym.make("IPBiped-v0", task=Task(forward=5, components=TASK.components)).unwrapped
    command = env.observation_terms["command"]
    assert 0 < env.reset(seed=0)[0][command][0] < 1
    env.set_command((2, 0, 0))
    assert env.step(STILL)[0][command].tolist() == [2, 0, 0]
    env.set_command(None)
    assert 0 < env.state.command[0] < 1


def test_a_batch_gives_the_bits_of_single_envs_through_falls_and_resets():
    batch = gym.make_vec("IPBiped-v0", num_envs=3, num_threads=1, task=TASK)
    singles = gym.make_vec("IPBiped-v0", num_envs=3, vectorization_mode="sync", task=TASK)
    np.testing.assert_array_equal(batch.reset(seed=3)[0], singles.reset(seed=3)[0])
    random, falls = np.random.default_rng(0), 0
    for _ in range(100):
        actions = random.normal(size=(3, 12)) * [[0], [0.3], [1]]
        ours, theirs = batch.step(actions), singles.step(actions)
        for our, their in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_array_equal(our, their)
        falls += ours[2].sum()
    assert falls >= 3


def test_a_snapshot_and_a_pickle_hold_what_a_component_remembers():
    env = started()
    env.step(STILL)
    saved, copy = env.snapshot(), pickle.loads(pickle.dumps(env))
    observation, reward, *_ = env.step(STILL)
    env.reset()
    env.restore(saved)
    for other in (env, copy):
        again = other.step(STILL)
        np.testing.assert_array_equal(again[0], observation)
        assert (again[1], again[4]["reached"]) == (reward, 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Task(forward=(1, 0)), "forward must be a number or .low, high."),
        (lambda: Task(turn="fast"), "turn must be numbers"),
        (lambda: Task(stop_chance=2), "stop_chance must be"),
        (lambda: Task(command_interval=-1), "command_interval must be"),
        (lambda: Task(is_pushed="yes"), "is_pushed must be True or False"),
        (lambda: Task(components=TaskComponent()), "must be a list of ipgym.TaskComponent"),
        (lambda: Task(components=[draw]), "must be a list of ipgym.TaskComponent"),
        (lambda: Task(components=[TaskComponent(fields={"com": 0.0})]), "field 'com' already exists"),
        (lambda: Task(components=[TaskComponent(fields=FIELDS)] * 2), "field 'waypoint' already exists"),
        (lambda: Task(components=[TaskComponent(observations={"zmp": waypoint})]), "term 'zmp' already"),
        (lambda: Task(components=[TaskComponent(rewards={"gait": (reached, 1)})]), "term 'gait' already"),
        (lambda: TaskComponent(fields=["x"]), "fields must be a dict"),
        (lambda: TaskComponent(fields={"size": 0}), "cannot name a field"),
        (lambda: TaskComponent(fields={"x": "far"}), "must start as finite numbers"),
        (lambda: TaskComponent(fields={"x": [[1], [1, 2]]}), "must start as finite numbers"),
        (lambda: TaskComponent(fields=FIELDS, info=["waypoint"]), "unknown scalar field"),
        (lambda: TaskComponent(fields=FIELDS, info="reached"), "info must be a list"),
        (lambda: TaskComponent(reset=3), "reset must be a function"),
        (lambda: TaskComponent(rewards={"x": reached}), "needs a weight"),
        (lambda: started(TaskComponent()), "is not a task"),
        (lambda: started(3), "unknown task 3"),
    ],
)
def test_a_bad_definition_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"fallen": True}, "unknown field to set 'fallen'"),
        ({"waypoint": (1, 2, 3)}, r"must have shape \(2,\) or \(1, 2\)"),
        ({"waypoint": (np.nan, 0)}, "must be finite"),
        ({"reached": 0.5}, "holds int64"),
        ({"command": (1, 0)}, "the command"),
    ],
)
def test_a_hook_cannot_set_what_does_not_fit(values, message):
    component = TaskComponent(fields=FIELDS, reset=lambda batch: batch.set(**values))
    with pytest.raises(InputError, match=message):
        started(Task(components=[component]))


def test_a_hook_sees_the_robot_and_a_state_that_it_cannot_write():
    def look(batch):
        assert isinstance(batch, ipgym.TaskBatch)
        assert (batch.dt, batch.robot.kind, batch.state.com.shape) == (0.02, "biped", (1, 3))
        batch.state.waypoint[:] = 1

    with pytest.raises(ValueError, match="read-only"):
        started(Task(components=[TaskComponent(fields=FIELDS, reset=look)]))
