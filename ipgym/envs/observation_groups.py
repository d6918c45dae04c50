"""The observation of an env with `critic_observations`: a dict with one group for each of two networks."""

from collections.abc import Mapping
from typing import Any

POLICY, CRITIC = "policy", "critic"
"""The keys, which are those of Isaac Lab."""


def policy_group(value: Any) -> Any:
    """The policy's part of an observation, or of its space or its statistics. Without groups, all of it."""
    return value[POLICY] if isinstance(value, Mapping) and POLICY in value.keys() else value  # noqa: SIM118 (`in` a Dict space tests for a member)


def critic_group(value: Any) -> Any:
    """The same for the critic."""
    return value[CRITIC] if isinstance(value, Mapping) else value
