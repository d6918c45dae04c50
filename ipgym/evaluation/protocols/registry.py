"""The protocols by name."""

import dataclasses
from typing import Any

from ipgym.core.errors import check_names
from ipgym.evaluation.protocols.push import PushProtocol
from ipgym.evaluation.protocols.push_v2 import PushV2Protocol

PLANAR_DIRECTIONS = (0, 180)
"""The directions of every protocol on a planar robot, in degrees."""

PROTOCOLS = {
    "push-v1": PushProtocol(),
    "push-v2": PushV2Protocol(),
    "simbicon-2d": PushProtocol(directions=PLANAR_DIRECTIONS, pushes=10),
    "simbicon-3d": PushProtocol(duration=0.4, at="chest", phase=0.1),
}


def choose_protocol(name: str, **overrides: Any) -> PushProtocol:
    """A named protocol with some of its settings overridden."""
    check_names("protocol", [name], PROTOCOLS)
    check_names("protocol option", overrides, vars(PROTOCOLS[name]))
    return dataclasses.replace(PROTOCOLS[name], **overrides)
