"""Skipping a batch's force sensors in all the physics steps of an action but the last.

A batch cannot change its model's flags within a call, and a second call costs more than the sensors do. So
they get a sampling `interval` of one action, in a model that only the batch sees.
"""

import copy
import ctypes

import mujoco
import numpy as np

from ipgym.core.records import Array

_HEADER = 3  # a history buffer of one sample: the last sampling time, the cursor and the sample's time


class SensorSchedule:
    """A model whose acceleration-stage sensors are sampled once in `decimation` physics steps.

    Attributes:
        model: That model. Its `history` is the given model's, followed by a buffer for each such sensor.
    """

    def __init__(self, model: mujoco.MjModel, decimation: int) -> None:
        self.model = copy.copy(model)
        self._timestep = model.opt.timestep
        sensors = np.flatnonzero(_can_skip(model) & (decimation > 1))
        sizes = _HEADER + model.sensor_dim[sensors]
        if not _grow_history(self.model, int(sizes.sum())):
            sensors, sizes = sensors[:0], sizes[:0]
        self._last_sampled = model.nhistory + np.cumsum(sizes) - sizes  # addresses in `history`
        self.model.sensor_historyadr[sensors] = self._last_sampled
        self.model.sensor_history[sensors] = (1, 0)  # one sample, with a zero-order hold
        self.model.sensor_interval[sensors] = (decimation * self._timestep, 0)

    def sample_now(self, history: Array, envs: Array) -> None:
        """Have the next `mj_forward` compute the sensors of the envs with these indices."""
        history[envs[:, None], self._last_sampled] = -np.inf

    def sample_at_action_ends(self, history: Array, time: Array, envs: Array) -> None:
        """Have these envs, whose actions begin at `time`, compute the sensors in each action's last step."""
        # The last step begins one timestep before the action ends. The further half is room for rounding.
        history[envs[:, None], self._last_sampled] = time[envs, None] - 1.5 * self._timestep


def _can_skip(model: mujoco.MjModel) -> Array:
    """A mask of the sensors that forces decide, and whose earlier values nothing reads or keeps."""
    may_sleep = model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP.value
    return (
        (model.sensor_needstage == mujoco.mjtStage.mjSTAGE_ACC.value)
        & (model.sensor_type != mujoco.mjtSensor.mjSENS_USER.value)
        & (model.sensor_history[:, 0] == 0)
        & (not model.nplugin and not may_sleep)
    )


def _grow_history(model: mujoco.MjModel, extra: int) -> bool:
    """Add to `nhistory`, which sizes only `MjData`, and return whether that could be done.

    The bindings have no setter for it, and compiling the scene again can take seconds. `mjModel` begins with
    its sizes, so it is written there, if all that come before it are where MuJoCo's own list says.
    """
    from mujoco.introspect.structs import STRUCTS  # Deferred: a single env does not need it.

    names = [field.name for field in STRUCTS["mjModel"].fields]
    names = names[: names.index("nhistory") + 1]
    sizes = (ctypes.c_int64 * len(names)).from_address(model._address)
    if list(sizes) != [getattr(model, name, None) for name in names]:
        return False
    sizes[-1] += extra
    return True
