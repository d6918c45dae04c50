"""Every public name says what it takes and what it gives, and the types that it gives can be imported."""

import dataclasses
import doctest
import enum
import inspect
import pydoc
import re
import typing
from functools import cached_property

import gymnasium as gym
import mypy.api
import pytest

import ipgym
import ipgym.gait
import ipgym.navigation
import ipgym.templates
import ipgym.templates.preview

MODULES = (ipgym, ipgym.gait, ipgym.navigation, ipgym.templates, ipgym.templates.preview)
MAIN = ["Entry", "Morphology", "evaluate_push_recovery", "load_policy", "make_sb3_vec_env", "measure_balance"]


def exported():
    for module in MODULES:
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", None) == module.__name__]
        for name in getattr(module, "__all__", [name for name in own if not name.startswith("_")]):
            if callable(thing := getattr(module, name)):
                yield f"{module.__name__}.{name}", thing


def members(name, cls):
    """Our own public methods and properties, leaving out those whose meaning a library's base class gives."""
    foreign = [base for base in cls.__mro__ if not base.__module__.startswith("ipgym")]
    for member in dir(cls):
        thing = inspect.getattr_static(cls, member)
        is_ours = not member.startswith("_") and not any(hasattr(base, member) for base in foreign)
        if is_ours and (
            inspect.isroutine(getattr(cls, member, None)) or isinstance(thing, property | cached_property)
        ):
            yield f"{name}.{member}", getattr(cls, member)


EXPORTED = dict(exported())
ENVS = {"env": type(gym.make("IPBiped-v0").unwrapped)}
PUBLIC = EXPORTED | {
    name: thing
    for owner, cls in (EXPORTED | ENVS).items()
    if isinstance(cls, type)
    for name, thing in members(owner, cls)
    if name != "ipgym.Entry.source"  # It is documented as internal.
}


def parameters_of(thing):
    if not (inspect.isfunction(thing) or inspect.ismethod(thing) or isinstance(thing, type)):
        return []
    if isinstance(thing, type) and (
        issubclass(thing, Exception | enum.Enum) or getattr(thing, "_is_protocol", False)
    ):
        return []
    if typing.is_typeddict(thing):
        return list(thing.__annotations__)
    return [name for name in inspect.signature(thing).parameters if name != "self" and name[0] != "_"]


def result_of(thing):
    function = getattr(thing, "fget", None) or getattr(thing, "func", thing)
    return None if isinstance(thing, type) else getattr(function, "__annotations__", {}).get("return")


def test_every_public_name_documents_its_arguments_and_its_result():
    faults = []
    for name, thing in PUBLIC.items():
        text = inspect.getdoc(thing) or ""
        lacking = [
            p for p in parameters_of(thing) if not re.search(rf"^ +[*\w, ]*\b{p}\b[\w, ]*:", text, re.M)
        ]
        if parameters_of(thing) and result_of(thing) and not re.search("^(Returns|Yields):", text, re.M):
            lacking.append("its result")
        if lacking or not text:
            faults.append(f"{name}: {', '.join(lacking) or 'no docstring'}")
    assert not faults, "\n".join(faults)


def test_every_type_of_ours_that_a_public_function_returns_is_exported():
    returned = {
        (name, path)
        for name, thing in PUBLIC.items()
        for path in re.findall(r"ipgym\.[\w.]+", str(result_of(thing)))
    }
    known = {f"{cls.__module__}.{cls.__name__}" for cls in EXPORTED.values() if isinstance(cls, type)}
    assert sorted((name, path) for name, path in returned if path not in known) == []


@pytest.mark.parametrize("name", MAIN)
def test_a_main_name_has_an_example(name):
    assert ">>> " in getattr(ipgym, name).__doc__


def test_help_shows_the_fields_of_an_entry():
    page = pydoc.render_doc(ipgym.Entry, renderer=pydoc.plaintext)
    assert all(f"    {field.name}: " in page for field in dataclasses.fields(ipgym.Entry))


@pytest.mark.thorough
def test_a_strict_type_checker_sees_every_exported_name():
    program = f"from ipgym import {', '.join(ipgym.__all__)}"
    report, _, status = mypy.api.run(
        ["--no-implicit-reexport", "--follow-imports=silent", "--config-file=", "-c", program]
    )
    assert status == 0, report


EXAMPLES = {  # Those of gait, navigation and templates need files, and are run in tests/docs.
    name: thing.__doc__
    for name, thing in (EXPORTED | ENVS | dict(members("env", ENVS["env"]))).items()
    if ">>> " in thing.__doc__ and not re.match(r"ipgym\.\w+\.", name)
}


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_true(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], {"gym": gym, "ipgym": ipgym}, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
