"""What a skill adds to the state."""

import enum

import numpy as np

from ipgym.simulation.state import Field

MOST_BLOCKS, MOST_ERRANDS, MOST_BARS = 10, 4, 4


class Errand(enum.IntEnum):
    """`docs/skills.md` says when each is done."""

    REST = 0
    TOUCH = 1
    GRIP = 2
    LIFT = 3
    DELIVER = 4
    HAUL = 5
    CROSS = 6
    STOP = 7


SKILL_FIELDS = {
    "is_success": Field((), "whether every errand is done, with no fall and no foul", np.bool_),
    "is_fouled": Field((), "whether the body has touched a bar, or left the lane", np.bool_),
    "challenge": Field((), "the episode's hardest figure: a height in metres, or a mass in kilograms"),
    "errands_done": Field((), "how many so far", np.int64),
    "errand": Field((), "the present one, numbered as in the observation", np.int64),
    "goal_position": Field((3,), "of the present errand"),
    "hand_position": Field((2, 3), "of the middle of each hand"),
    "hand_force": Field((2, 3), "the scene's force on each hand; 0 where there is no crate"),
    "grip": Field((2,), "whether each hand holds its handle", np.bool_),
    "crate_position": Field((3,), "of its centre"),
    "crate_mass": Field((), "0 where there is none"),
    "is_carrying": Field((), "whether the crate is held, and off the ground and the tables", np.bool_),
}

SCENE_FIELDS = {
    "errands": Field((MOST_ERRANDS + 1,), "in order, padded with REST", np.int64),
    "goals": Field((MOST_ERRANDS + 1, 3), "what each is aimed at"),
    "stands": Field((MOST_ERRANDS + 1, 3), "x, y and heading from which each is done"),
    "is_there": Field((), "whether the body is at that stand", np.bool_),
    "held_for": Field((), "the seconds for which the errand's condition has been met"),
    "touches_bar": Field((), "now", np.bool_),
    "is_on_table": Field((), "whether the crate touches one", np.bool_),
    "crate_rotation": Field((4,), "a quaternion"),
    "crate_speed": Field((), "of its centre"),
    "crate_size": Field((3,), "half of it"),
    "handle_position": Field((2, 3), "of each handle"),
    "bars": Field((MOST_BARS, 2), "x of each in order, and its middle's height over the ground; 0 for none"),
    "stairs": Field((4,), "x of the first riser, the rise, the tread and the number of steps"),
    "blocks": Field((MOST_BLOCKS, 4), "each one's centre and yaw"),
    "block_sizes": Field((MOST_BLOCKS, 3), "halves; 0 for none"),
    "block_roles": Field((MOST_BLOCKS,), "as `Role`", np.int64),
}
