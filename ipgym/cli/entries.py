"""Turning the policies that are named on the command line into entries.

This module loads MuJoCo, so a subcommand imports it inside its function.
"""

import fnmatch
from collections.abc import Sequence
from pathlib import Path

from ipgym.cli.conditions import read_options
from ipgym.core.errors import InputError
from ipgym.evaluation.entries import Entry
from ipgym.policies.source import DescriptionSource, PolicyLike, PolicySource, resolve_policy


def make_entries(
    policies: Sequence[PolicyLike], normalize: Path | None, options: Path | None, methods: Sequence[str] = ()
) -> list[Entry]:
    """An entry for each policy, which holds its resolved source, so that no later code resolves it again.

    --normalize and --options apply only to the policies that do not know their own interface: zips and
    factories.
    """
    sources = [resolve_policy(policy) for policy in policies]
    external = sorted({str(source.text) for source in sources if not _knows_its_interface(source)})
    if (normalize or options) and not external:
        raise InputError(
            "--normalize and --options are for a .zip or a factory; these policies know their own"
        )
    if normalize and len(external) > 1:
        raise InputError(
            f"--normalize gives one model's statistics, and cannot serve {' and '.join(external)}: "
            "put each one's file beside its zip"
        )
    env_options = read_options(options, None) or None
    method_of = match_methods([source.name for source in sources], methods)
    return [
        Entry(source, method=method_of.get(source.name))
        if _knows_its_interface(source)
        else Entry(source, method=method_of.get(source.name), normalize=normalize, env_options=env_options)
        for source in sources
    ]


def _knows_its_interface(source: PolicySource) -> bool:
    return isinstance(source, DescriptionSource) or source.is_builtin_format


def match_methods(names: Sequence[str], methods: Sequence[str]) -> dict[str, str]:
    """Map each policy name that matches one of the NAME=PATTERN values of --methods to that NAME."""
    method_of: dict[str, str] = {}
    for word in methods:
        method, _, pattern = word.partition("=")
        members = [name for name in names if name == pattern or fnmatch.fnmatchcase(name, pattern)]
        if not method or not members:
            raise InputError(f"--methods {word!r} must be NAME=PATTERN, matching some of: {', '.join(names)}")
        method_of |= dict.fromkeys(members, method)
    return method_of
