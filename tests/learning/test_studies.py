import json
import multiprocessing
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from matplotlib.image import imread

import ipgym
from ipgym import InputError
from ipgym.cli import main
from ipgym.evaluation.results.storage import load_results
from ipgym.learning.run_config import configure_run
from ipgym.learning.studies import summary
from ipgym.learning.studies.job import read_outcome
from ipgym.learning.studies.study import read_study
from ipgym.learning.studies.sweep import sweep
from ipgym.learning.studies.workers import LocalWorkers, WorkerDiedError

pytestmark = pytest.mark.thorough

TINY = """format_version = 1
seeds = [3]
evaluate = { quick = true, directions = [0] }
[train]
steps = 256
recipe = { envs = 16, model = { n_steps = 16, batch_size = 128 } }
[variants.plain]
options = { observations = "plain" }
[variants.residual]
residual = "coros"
"""


def written(folder, text):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A study whose first worker was killed, and what the sweep said."""
    folder, lines = tmp_path_factory.mktemp("study"), []

    def kill_a_worker():
        while not multiprocessing.active_children():
            time.sleep(0.01)
        multiprocessing.active_children()[0].kill()

    threading.Thread(target=kill_a_worker, daemon=True).start()
    assert sweep(read_study(written(folder, TINY)), folder / "out", say=lines.append) == {}
    return folder, lines


def test_a_killed_worker_is_replaced_and_every_run_is_trained_and_scored(swept, env):
    folder, lines = swept
    assert sum("was killed" in line for line in lines) == 1
    outcome = json.loads((folder / "out/residual/3/outcome.json").read_text())
    coros = ipgym.evaluate_push_recovery("coros", quick=True, directions=[0]).policies[0]
    assert outcome["score"]["j50"]["value"] == coros.j50.value
    assert load_results(folder / "out/plain/3/evaluation").policies[0].method == "plain"


def test_a_second_sweep_skips_the_finished_runs_and_sums_them_up(swept, capsys):
    folder, _ = swept
    main(["sweep", str(folder / "study.toml"), "--out", str(folder / "out")])
    printed = capsys.readouterr().out
    assert "2 of 2 runs are finished" in printed
    assert "started" not in printed
    assert "never" in (folder / "out/summary.md").read_text()
    assert (folder / "out/curves.png").stat().st_size > 5000
    assert imread(folder / "out/curves.png")[..., :3].std() > 0


def test_comparisons_that_are_added_to_a_study_keep_its_runs_and_choose_the_rows(swept, tmp_path, capsys):
    study = written(tmp_path, TINY.replace("[train]", 'comparisons = [["plain", "residual"]]\n[train]'))
    main(["sweep", str(study), "--out", str(swept[0] / "out")])
    printed = capsys.readouterr().out
    assert "2 of 2 runs are finished" in printed
    assert "too few seeds" in printed
    assert "| plain | residual | -" in (swept[0] / "out/summary.md").read_text()


def test_a_changed_study_does_not_take_another_ones_runs(swept, tmp_path):
    jobs = read_study(written(tmp_path, TINY.replace("steps = 256", "steps = 512")))
    with pytest.raises(InputError, match="other steps"):
        sweep(jobs, swept[0] / "out")


def test_a_run_that_fails_is_named_and_is_not_tried_again(tmp_path, capsys):
    study = written(tmp_path, "format_version = 1\nseeds = [0]\n[variants.a]")
    (tmp_path / "out/a/0").mkdir(parents=True)
    (tmp_path / "out/a/0/notes.txt").write_text("mine")
    with pytest.raises(SystemExit):
        main(["sweep", str(study), "--out", str(tmp_path / "out")])
    printed = capsys.readouterr()
    assert f"a/0: {tmp_path / 'out/a/0'} is not empty" in printed.err
    assert "trying again" not in printed.out


def test_the_table_gives_the_mean_of_the_seeds_and_counts_those_that_never_walk():
    def run(j50, walks_after):
        estimate = {"value": j50, "low": None, "high": None, "found": True}
        score = {"j50": estimate, "step_rate": 2.0, "trials": 10, "early_failures": 1}
        job = {"settings": {"env": "IPBiped-v0"}}
        return {"job": job, "walks_after": walks_after, "curve": {"push": [1, 50]}, "score": score}

    runs = [
        run(j50, steps) for j50, steps in zip([0, 90, 100, 110, 500], [None, 1e6, 2e6, 3e6, 4e6], strict=True)
    ]
    table, differences = summary.tables({"a": runs, "b": [run(30, 0)] * 5})
    assert table.rows[0][:4] == ["a", "5", "3.00 (1.00 to never)", "50"]
    assert table.rows[0][4].startswith("160.0 (")
    assert differences.rows[0][2].startswith("-130.0 (")


def test_the_table_names_another_protocols_magnitude_and_keeps_its_digits():
    estimate = {"value": 0.0312, "low": None, "high": None, "found": True}
    score = {"j50": estimate, "step_rate": 2.0, "trials": 10, "early_failures": 1}
    job = {"settings": {"env": "IPBiped-v0"}, "evaluation": {"protocol": "trip-v1"}}
    (table,) = summary.tables({"a": [{"job": job, "walks_after": 0, "curve": {"push": []}, "score": score}]})
    assert (table.header[4], table.rows[0][5]) == ("threshold bar height, m (95%)", "0.0312")


def test_the_curves_show_each_variants_median_over_its_seeds():
    def run(seconds):
        curve = {"steps": [1e6, 2e6], "episode_seconds": [1, seconds], "speed_error": [0.5, 0.1]}
        return {"curve": curve | {"push": [0, 0]}}

    episodes, errors = summary.draw_curves({"a": [run(2), run(5), run(20)], "b": [run(9)]}).axes
    assert (episodes.get_ylabel(), errors.get_ylabel()) == ("episode, s", "speed error, m/s")
    assert [line.get_xydata().tolist() for line in episodes.lines] == [[[1, 1], [2, 5]], [[1, 1], [2, 9]]]
    assert [line.get_color() for line in episodes.lines] == [line.get_color() for line in errors.lines]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format_version = 1", "format_version = 2", "format version 2"),
        ("seeds = [3]", "seeds = [3, 3]", "different whole numbers"),
        ("seeds = [3]", "seeds = [-1]", "seed must be"),
        ("seeds = [3]", "seed = [3]", "did you mean 'seeds'"),
        ("variants.plain", 'variants."../plain"', "names a folder"),
        ("variants.plain", "variants.Residual", "only in case"),
        ('residual = "coros"', 'residual = "corus"', "variant residual: unknown policy"),
        ('residual = "coros"', 'residul = "coros"', "did you mean 'residual'"),
        ('residual = "coros"', 'residual = ""', "must be a name or a path"),
        ('residual = "coros"', 'imitate = "corus"', "unknown policy"),
        ('residual = "coros"', 'start = "nowhere"', "not a run folder"),
        ("n_steps = 16", "n_step = 16", "refuses the recipe's model"),
        ("envs = 16", "envs = 0", "the recipe's envs"),
        ("quick = true", "quick = 'no'", "true or false"),
        ("quick = true", "out = 'x'", "unknown key of"),
        ("directions = [0]", "at = 'nose'", "place to push"),
    ],
)
def test_a_mistake_in_a_study_is_named_before_anything_runs(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_study(written(tmp_path, TINY.replace(old, new)))


def test_a_study_reads_as_windows_saves_it_and_finds_files_beside_it(tmp_path):
    (tmp_path / "slow.toml").write_text('format_version = 1\nbaseline = "coros"\n[parameters]')
    text = TINY.replace('"coros"', '"slow.toml"').replace("\n", "\r\n")
    (tmp_path / "study.toml").write_bytes(text.encode("utf-16"))
    assert read_study(tmp_path / "study.toml")[1].settings.residual == str(tmp_path / "slow.toml")


def test_a_variant_on_other_ground_is_marked_and_a_reduced_one_is_not_said_never_to_walk(tmp_path, capsys):
    text = TINY.partition("[variants")[0] + '[variants.hills]\nenv = "IPBipedTerrain-v0"\n'
    main(["sweep", str(written(tmp_path, text)), "--out", str(tmp_path / "out")])
    warning = "WARNING: hills was scored off-protocol, with directions=(0), terrain="
    assert warning in capsys.readouterr().out
    (run,) = summary.read_outcomes(read_study(tmp_path / "study.toml"), tmp_path / "out")["hills"]
    assert summary.tables({"a": [run]})[0].rows[0][2] == "never"
    run["job"]["settings"]["env"] = "IPLipm-v0"
    assert summary.tables({"a": [run]})[0].rows[0][2] == "-"


def test_a_study_that_has_moved_with_its_files_keeps_its_runs(swept, tmp_path):
    folder = shutil.copytree(swept[0] / "out/residual/3", tmp_path / "run")
    (folder / "run.json").unlink()
    outcome = json.loads((folder / "outcome.json").read_text())
    outcome["job"]["settings"]["residual"] = str(tmp_path / "old/slow.toml")
    (folder / "outcome.json").write_text(json.dumps(outcome))
    for name in ("slow.toml", "fast.toml"):
        (tmp_path / name).write_text('format_version = 1\nbaseline = "coros"\n[parameters]')
    assert read_outcome(read_study(written(tmp_path, TINY.replace("coros", "slow.toml")))[1], folder)
    with pytest.raises(InputError, match="other residual"):
        read_outcome(read_study(written(tmp_path, TINY.replace("coros", "fast.toml")))[1], folder)


def test_a_worker_ends_when_its_driver_lets_go(tmp_path):
    job = read_study(written(tmp_path, TINY.replace("steps = 256", "steps = 100_000_000")))[0]
    workers = LocalWorkers()
    workers.close()
    with pytest.raises(WorkerDiedError):
        workers.run(job, tmp_path / "run")


def test_two_ray_nodes_share_the_runs_survive_a_kill_and_need_no_shared_disk(tmp_path):
    """Ray probes outside addresses, so all of it runs in namespaces that have nothing but a loopback."""
    isolated = [
        "unshare",
        "--map-root-user",
        "--net",
        "--mount",
        "--pid",
        "--fork",
        "--kill-child",
        "--mount-proc",
    ]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.call([*isolated, "true"]):
        pytest.skip("it needs unshare, ip and the right to make namespaces")
    study = written(tmp_path, TINY.replace("{ quick = true, directions = [0] }", "false"))
    script = Path(__file__).with_name("ray_cluster.py")
    done = subprocess.run(
        [*isolated, sys.executable, script, study], capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "worker was lost" in done.stdout
    assert "nodes that ran a job: 2" in done.stdout
    for job in read_study(study):
        env = ipgym.make_sb3_vec_env("IPBiped-v0", 1, **job.settings.options)
        assert ipgym.load_policy(tmp_path / "out" / job.name, env).predict(env.reset())[0].shape == (1, 12)


def test_each_variant_of_the_pendulum_study_adds_to_the_one_before():
    jobs = read_study(Path(__file__).parents[2] / "benchmarks" / "studies" / "pendulum.toml")
    runs = [configure_run(job.settings) for job in jobs[:4]]
    plain, com, zmp, rewards = (set(run.interface.terms) for run in runs)
    assert plain | {"com", "com_velocity"} == com < zmp == rewards
    assert [run.env_options["rewards"].get("preset") for run in runs] == ["plain", "plain", "plain", None]
