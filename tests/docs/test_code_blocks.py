"""Runs every code block of the README and the docs, a page at a time. Only their length is cut."""

import functools
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from stable_baselines3 import PPO

import ipgym
from benchmarks.pages import ROOT
from ipgym.cli import main
from ipgym.viewing import steering
from tests.docs import readers_files

pytestmark = [pytest.mark.thorough, pytest.mark.filterwarnings("ignore::UserWarning")]

BLOCKS = {
    page.name: blocks
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if (blocks := re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))
}
TOML = {  # The file that a page's TOML block is, and what reads it if no command on the page does.
    "baselines.md": ("mine.toml", "ipgym view mine.toml --trace mine.csv"),
    "characters.md": ("bones.toml", ""),
    "descriptions.md": ("policy.toml", ""),
    "envs.md": ("terms.toml", "ipgym train --options terms.toml"),
    "navigation.md": ("my_scene.toml", ""),
    "robots.md": ("mine.toml", "ipgym inspect mine.toml"),
    "studies.md": ("study.toml", ""),
    "training.md": ("settings.toml", "ipgym train --settings settings.toml"),
    "worlds.md": ("world.toml", "ipgym train --options world.toml"),
}
BEFORE = {  # What makes the runs and results that a page takes from another.
    "evaluation.md": """ipgym train --out runs/a
        ipgym train --out runs/ppo-0
        ipgym train --out runs/ppo-1 --seed 1
        ipgym evaluate hold --out other-report""",
    "exporting.md": "ipgym train --out runs/a",
    "gait.md": "ipgym train --out runs/a --residual coros",
    "viewing.md": "ipgym train --out runs/a \n ipgym evaluate coros --out report",
}
SHORT_STUDY = {
    "seeds = [0, 1, 2, 3, 4]": "seeds = [0]",
    "1_000_000": "1",
    "quick = true": "quick = true\ndirections = [0]",
}


def shortened(words):
    """The arguments of an `ipgym` command, for the least work that takes the same path."""
    command, line = words[0], " ".join(words)
    flags = {
        "train": {"--steps": "20000" if "--resume" in words else "1"},
        "tune": {"--generations": "1", "--population": "4"},
        "record": {"--episodes": "2"},
    }.get(command, {})
    if "--imitate" in words:
        Path("short.toml").write_text("recipe = { cloning_steps = 8192 }")
        flags["--settings"] = "short.toml"
    if command == "evaluate":
        words = [word for word in words if word != "--quick"] + ["--quick"]
        flags = {} if re.search("IPHumanoid|slip-v1|trip-v1", line) else {"--directions": "0"}
    if "--video" in words and command == "view" and "--trial" not in words:
        flags = {"--seconds": "3.5" if "--push" in words else "1"}
        flags |= {"--start-time": "3"} if "--push" in words else {}
    if "--ray" in words:  # The cluster has a test of its own, in a network of its own.
        words = words[: words.index("--ray")]
    for flag in flags.keys() & set(words):
        words = words[: words.index(flag)] + words[words.index(flag) + 2 :]
    return words + [word for pair in flags.items() for word in pair]


def run_commands(text):
    for line in text.strip().splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "ipgym":
            expanded = [
                sorted(map(str, Path().glob(word))) if re.match(r"[\w/-]+\*$", word) else [word]
                for word in words
            ]
            main(shortened([word for group in expanded for word in group]))
        elif program == "make":  # Its install and its tests are what is running now.
            recipe = subprocess.check_output(["make", "--dry-run", "--directory", ROOT, *words], text=True)
            run_commands("\n".join(re.findall(r"bin/(ipgym .*?)(?: --resume)? *$", recipe, re.MULTILINE)))
        else:
            assert program == "tensorboard"
            assert b"event files" in subprocess.check_output(
                [sys.executable, "-m", "tensorboard.main", "--inspect", *words]
            )


@pytest.fixture(autouse=True)
def _short_work_in_a_scratch_folder(tmp_path, monkeypatch, people, opengl):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    readers_files.write_files(tmp_path, people)

    learn = PPO.learn
    monkeypatch.setattr(
        PPO, "learn", lambda self, steps, *more, **named: learn(self, min(steps, 20_000), *more, **named)
    )
    for name in ("evaluate_push_recovery", "sweep_push_recovery"):
        monkeypatch.setattr(ipgym, name, functools.partial(getattr(ipgym, name), quick=True, directions=[0]))
    robustness = functools.partial(ipgym.evaluate_robustness, quick=True, directions=[0])
    monkeypatch.setattr(ipgym, "evaluate_robustness", robustness)
    # A window waits for its user, so it has tests of its own.
    monkeypatch.setattr(steering, "steer", lambda player, skin: player.step())
    monkeypatch.setattr(steering, "loop", lambda robot, clip, skin: None)


@pytest.mark.parametrize("page", BLOCKS)
def test_every_block_of_the_page_runs(page):
    assert {language for language, _ in BLOCKS[page]} <= {"python", "sh", "toml"}
    readers_files.prepare(page)
    blocks = [("sh", BEFORE.get(page, "")), *BLOCKS[page]]
    for text in (text for language, text in BLOCKS[page] if language == "toml"):
        name, reader = TOML[page]
        for long, short in SHORT_STUDY.items():
            text = text.replace(long, short)
        Path(name).write_text(text)
        blocks.append(("sh", reader))

    names = readers_files.names(page)
    for language, text in blocks:
        if language == "sh":
            run_commands(text)
        elif language == "python":
            exec(compile(text, page, "exec"), names)
