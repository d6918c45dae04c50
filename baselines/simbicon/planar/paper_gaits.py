"""Table 1 of the SIMBICON paper: its twelve planar gaits, in the signs of the planar biped's joints.

A lean is positive forward and a knee positive when bent, which are the opposite of the paper's.
"""

STATES = ("lift", "spring", "soar", "strike")
"""The states of one step, in order. A gait skips those that it lacks."""

CONTACT = 1.0
"""The `time` of a state that ends on foot contact: its timeout, in s."""


COLUMNS = ("time", "cd", "cv", "lean", "hip", "knee", "ankle", "stance_knee", "stance_ankle")
"""A row of the table is a state's duration (s), balance feedback gains and target pose (rad).

`hip`, `knee` and `ankle` are the swing leg's. `parameters.py` describes each column.
"""

TABLE_1 = {
    "walk": {
        "lift": (0.30, 0.00, 0.20, 0.0, 0.40, 1.10, 0.20, 0.05, 0.20),
        "strike": (CONTACT, 2.20, 0.00, 0.0, -0.70, 0.05, 0.20, 0.10, 0.20),
    },
    "in_place": {
        "lift": (0.30, 0.00, 0.40, 0.0, 0.62, 1.10, 0.20, 0.05, 0.20),
        "strike": (CONTACT, 1.55, 0.00, 0.0, -0.10, 0.05, 0.20, 0.10, 0.20),
    },
    "fast_walk": {
        "lift": (0.27, 0.00, 0.20, 0.1, 0.73, 1.83, 0.20, 0.05, 0.20),
        "strike": (CONTACT, 2.00, 0.00, 0.1, -0.70, 0.05, 0.20, 0.10, -0.06),
    },
    "high_step": {
        "lift": (0.30, 0.00, 0.20, 0.0, 1.00, 2.40, 0.20, 0.05, 0.20),
        "strike": (CONTACT, 2.00, 0.00, 0.0, -0.70, 0.05, 0.20, 0.10, 0.20),
    },
    "half_bent": {
        "lift": (0.23, 0.00, 0.20, 0.2, 0.62, 1.10, 0.00, 0.05, 0.00),
        "strike": (CONTACT, 0.60, 0.00, 0.2, -0.10, 0.05, 0.00, 0.10, 0.00),
    },
    "bent": {
        "lift": (0.30, 0.00, 0.20, 0.6, 0.80, 1.10, 0.00, 0.05, 0.00),
        "strike": (CONTACT, 0.60, 0.00, 0.6, -0.10, 0.05, 0.00, 0.10, 0.00),
    },
    "crouch": {
        "lift": (0.30, 0.00, 0.20, 0.2, 1.10, 2.17, 0.62, 0.97, 0.44),
        "strike": (CONTACT, 2.20, 0.00, 0.3, -0.70, 0.05, 0.20, 0.92, 0.44),
    },
    "scissor_hop": {
        "lift": (0.27, 0.00, 0.77, 0.2, 0.70, 0.58, 0.20, 0.05, 0.09),
        "strike": (CONTACT, 0.11, 0.01, 1.0, -0.82, 0.27, 0.20, 0.10, 0.12),
    },
    "backwards": {
        "lift": (0.22, 0.00, 0.28, -0.2, 0.37, 1.41, 0.00, 0.05, 0.00),
        "strike": (CONTACT, 0.60, 0.00, -0.3, -0.10, 0.05, 0.00, 0.10, 0.00),
    },
    "fast_run": {"lift": (0.15, 0.00, 0.20, 0.2, 1.08, 2.18, 0.20, 0.05, 0.27)},
    # The paper gives the run a second state, which lasts for no time.
    "run": {"lift": (0.21, 0.00, 0.20, 0.0, 0.80, 1.84, 0.20, 0.05, 0.27)},
    "skip": {
        "lift": (0.19, 0.00, 0.40, 0.0, 1.04, 1.75, 0.20, 0.19, 0.20),
        "spring": (0.12, 0.00, 0.40, 0.0, 2.25, 2.18, 0.20, 0.05, -1.60),
        "soar": (0.26, 0.00, 0.04, 0.0, 2.44, 2.09, 0.20, 0.05, 0.20),
        "strike": (CONTACT, 0.18, 0.37, 0.0, -0.46, 0.05, 0.20, 0.10, 0.20),
    },
}


def paper_parameters(gait: str) -> dict[str, float]:
    """A gait's values in the table, by parameter name. A gait that the table lacks has the walk's."""
    values: dict[str, float] = {}
    for state, row in TABLE_1.get(gait, TABLE_1["walk"]).items():
        values |= {f"{state}_{column}": value for column, value in zip(COLUMNS, row, strict=True)}
    values.pop("strike_time", None)  # That state ends on contact.
    return values
