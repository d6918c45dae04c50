"""A scripted controller of your own, in plain NumPy: a biped that stands by its ankles and its hips."""

from typing import ClassVar

import gymnasium as gym
import numpy as np

import ipgym


class AnkleAndHip(ipgym.ScriptedPolicy):
    """Brings the capture point back over the feet: by the ankles, and after a hard push by the hips too."""

    required_terms = ("capture_point",)
    table: ClassVar = {
        "ankle_gain": ipgym.Parameter(0, 10, "rad/m", "ankle angle per metre of error", default=4.0),
        "ankle_range": ipgym.Parameter(0, 0.1, "m", "error beyond which the hips bend", default=0.06),
        "hip_gain": ipgym.Parameter(0, 10, "rad/m", "hip angle per metre beyond that", default=3.0),
    }
    memory_type = np.dtype([("hip_bend", float)])  # One for each env, and zero when an episode starts.

    def control(self, obs: np.ndarray, memory: np.ndarray, params: np.ndarray, targets: np.ndarray) -> None:
        ahead = obs["capture_point"][:, 0]  # Of the middle of the foot, in m: one value for each env.
        beyond_ankles = ahead - np.clip(ahead, -params["ankle_range"], params["ankle_range"])
        memory["hip_bend"] += 0.3 * (params["hip_gain"] * beyond_ankles - memory["hip_bend"])  # A low-pass.
        for side in ("left", "right"):  # The targets start at the nominal pose.
            targets[:, self.robot.joint_names.index(f"{side}_ankle_pitch")] -= params["ankle_gain"] * ahead
            targets[:, self.robot.joint_names.index(f"{side}_hip_pitch")] += memory["hip_bend"]


ours = AnkleAndHip(gym.make("IPBiped-v0"))
print(ipgym.evaluate_push_recovery([ours, "hold"], "IPBiped-v0", speed=0, directions=[0], quick=True))
