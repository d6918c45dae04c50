"""`Change`: one correction that might make a policy walk."""

import dataclasses
import enum

from ipgym.envs.description.format import PolicyDescription


class Kind(enum.StrEnum):
    """The kinds of mistake, as the user reads them."""

    JOINT_ORDER = "joint order"
    TERM_ORDER = "order of terms"
    HISTORY = "history layout"
    SCALE = "scale"
    SINE_COSINE = "sine and cosine swapped"
    CLOCK = "gait clock"
    RATE = "control rate"


VERY_COMMON, COMMON, RARE, VERY_RARE = -1, 0, 1, 2


@dataclasses.dataclass(frozen=True)
class Change:
    """A description with one thing changed.

    Attributes:
        kind: The kind of mistake that it would correct.
        advice: What to do, as a clause such as "swap command and joint_pos".
        description: The changed description.
        rarity: How seldom this is the fix, from `VERY_COMMON` up. It decides between similar gaits.
    """

    kind: Kind
    advice: str
    description: PolicyDescription
    rarity: float = COMMON
