"""The examples in the docstrings of the packages that need no simulator."""

import doctest
import importlib
import pkgutil
import shutil

import pytest

from ipgym.gait import build_database


@pytest.mark.parametrize(
    "name", ["balance", "gait", "templates", pytest.param("navigation", marks=pytest.mark.thorough)]
)
def test_the_examples_are_true(name, people, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(people, "clips")
    shutil.copy(min(people.iterdir()), "clips/07_01.bvh")
    build_database(people).save("people.npz")

    package = importlib.import_module(f"ipgym.{name}")
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
