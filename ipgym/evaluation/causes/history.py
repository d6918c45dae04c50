"""The last seconds of each env's motion, from which the cause of a failure is read."""

import math

import numpy as np

from ipgym.bodies.scene import GROUND_SENSOR
from ipgym.core.records import Array, columns, record_type
from ipgym.envs.robot_simulation import RobotSimulation

LENGTH = 4.0
"""How many seconds are kept."""
_FRAME_TIME = 0.02  # s: at a faster control rate, only some steps are kept

_STATE_FIELDS = (
    *("time", "com", "capture_point", "capture_margin", "support_height", "trunk_position", "trunk_angles"),
    *("foot_position", "foot_slide", "joint_angles", "joint_torques"),
)


class History:
    """A ring buffer of frames for each env. Make one after the reset, and call `add` after every step.

    A frame has some fields of the state, and also `qpos`, `foot_force` and `ground_force`, which is the force
    on the whole robot. Unlike the state's, these forces include those from the side of an obstacle.

    Attributes:
        dt: The time between frames, in s.
    """

    def __init__(self, sim: RobotSimulation) -> None:
        self._steps_per_frame = max(round(_FRAME_TIME / sim.dt), 1)
        self._steps, self.dt = 0, self._steps_per_frame * sim.dt
        state_type, data, model = sim.states.dtype, sim.physics.readings, sim.physics.model
        shapes = {name: state_type[name].shape for name in _STATE_FIELDS}
        offsets = {name: field[1] for name, field in (state_type.fields or {}).items()}
        state_columns = [offsets[name] // 8 + np.arange(math.prod(shape)) for name, shape in shapes.items()]
        sensors = [*sim.constants["wrench_sensor"], model.sensor(GROUND_SENSOR).adr[0]]
        self._sources = [  # (an array with a row for each env, the columns to keep)
            (columns(sim.states), np.concatenate(state_columns)),
            (data.sensordata, np.add.outer(sensors, (1, 2, 3)).ravel()),
            (data.qpos, np.arange(sim.robot.model.nq)),
        ]
        shapes |= {"foot_force": shapes["foot_slide"], "ground_force": (3,), "qpos": (sim.robot.model.nq,)}
        self._frame_type, self._length = record_type(shapes), round(LENGTH / self.dt)
        self._rings = [np.empty((self._length, sim.num_envs, len(kept))) for _, kept in self._sources]
        self.add()

    def add(self) -> None:
        """Record the step that was just taken. The envs of a batch all step together until they end."""
        frame, skipped = divmod(self._steps, self._steps_per_frame)
        self._steps += 1
        if not skipped:
            for (source, kept), ring in zip(self._sources, self._rings, strict=True):
                source.take(kept, axis=1, out=ring[frame % self._length], mode="clip")

    def copy_env(self, source: int, targets: Array) -> None:
        """Give the envs `targets` the frames of the env `source`."""
        for ring in self._rings:
            ring[:, targets] = ring[:, [source]]

    def frames(self, env: int) -> Array:
        """A copy of one env's frames, the oldest first."""
        count = math.ceil(self._steps / self._steps_per_frame)
        order = np.arange(max(count - self._length, 0), count) % self._length
        return np.concatenate([ring[order, env] for ring in self._rings], axis=1).view(self._frame_type)[:, 0]
