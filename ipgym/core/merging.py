"""Merging tables of settings."""

from collections.abc import Mapping
from typing import Any


def deep_merge(defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults with the overrides applied. Tables are merged at every depth, and all else is replaced."""
    result = dict(defaults)
    for name, override in overrides.items():
        are_tables = isinstance(override, Mapping) and isinstance(defaults.get(name), Mapping)
        result[name] = deep_merge(defaults[name], override) if are_tables else override
    return result
