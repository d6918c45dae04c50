"""MuJoCo for one env or a batch, behind one interface whose arrays all have a leading batch axis."""

import abc
import ctypes
import functools
import operator
import os
import weakref
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.simulation.sensor_schedule import SensorSchedule

_FULL_STATE = mujoco.mjtState.mjSTATE_INTEGRATION.value
_UP_TO_HISTORY = 2 * mujoco.mjtState.mjSTATE_HISTORY.value - 1  # the state's components, in order
_RESCHEDULE_PERIOD = 10_000  # actions: long before rounding could shift a sensor's sampling by a step

_threaded_batches: weakref.WeakSet[Batch] = weakref.WeakSet()


def _keep_inherited_batches() -> None:
    """Keep a forked child from freeing its parent's batches: it would wait for their threads for ever."""
    for batch in _threaded_batches:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(batch))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited_batches)


class Readings(NamedTuple):
    """Live views of MjData. Motion is that of the present state; forces are from the last physics step."""

    qpos: Array
    qvel: Array
    xpos: Array
    xquat: Array
    subtree_com: Array
    cvel: Array
    cinert: Array
    qfrc_actuator: Array
    sensordata: Array


class Physics(abc.ABC):
    """A MuJoCo back end. `env_mask` selects the envs that a method acts on; the arrays are live views."""

    warnings: Array
    """How often MuJoCo has raised each of its warnings since the env's last reset."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model
        # A failure is reported in `info`; MuJoCo would also leave MUJOCO_LOG.TXT in the working folder.
        config = mujoco.MjLogConfig.get()
        if config.logfile == "MUJOCO_LOG.TXT":
            config.logto_file = False
            config.set()

    def _bind_arrays(self) -> None:
        """Make the views that every step uses, once `bind` works."""
        self.readings = Readings(*map(self.bind, Readings._fields))
        self.ctrl, self.history = self.bind("ctrl"), self.bind("history")
        self.xfrc_applied = self.bind("xfrc_applied")

    @abc.abstractmethod
    def step(self, substeps: int, env_mask: Array) -> None:
        """Take `substeps` physics steps, and update the readings. A failure is counted in `warnings`."""

    @abc.abstractmethod
    def clear(self, env_mask: Array) -> None:
        """Reset the data to the model's defaults. Write the new state next, then call `forward`."""

    @abc.abstractmethod
    def forward(self, env_mask: Array) -> None:
        """Bring the readings up to date with a state that was written."""

    @abc.abstractmethod
    def bind(self, field: str) -> Array:
        """A live view of a field of `MjData`."""

    @abc.abstractmethod
    def model_field(self, field: str) -> Array:
        """A live view of a field of `MjModel`, or of "opt.NAME", with a separate value for each env."""

    @abc.abstractmethod
    def update_constants(self, env_mask: Array) -> None:
        """Run `mj_setConst` after a change of masses or of geoms' places. The state stays as it is."""

    @abc.abstractmethod
    def get_state(self) -> Array:
        """A copy of each env's `mjSTATE_INTEGRATION`."""

    @abc.abstractmethod
    def set_state(self, state: Array) -> None:
        """Go back to what `get_state` gave, and update the readings."""


class SinglePhysics(Physics):
    """One env in an ordinary `MjData`, which users may read and write. It ignores `env_mask`."""

    def __init__(self, model: mujoco.MjModel) -> None:
        super().__init__(model)
        self.data = mujoco.MjData(model)
        self._bind_arrays()
        self.warnings = self.data.warning.number[None]

    def step(self, substeps: int, env_mask: Array) -> None:
        model, data = self.model, self.data
        try:
            mujoco.mj_step(model, data, substeps)
        except mujoco.FatalError:
            self.warnings[0, mujoco.mjtWarning.mjWARN_CNSTRFULL] += 1
            return
        # Positions are now a substep stale. mj_step1 would refresh them, but spoil the contact forces.
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)

    def clear(self, env_mask: Array) -> None:
        mujoco.mj_resetData(self.model, self.data)

    def forward(self, env_mask: Array) -> None:
        mujoco.mj_forward(self.model, self.data)

    def bind(self, field: str) -> Array:
        return getattr(self.data, field)[None]

    def model_field(self, field: str) -> Array:
        return operator.attrgetter(field)(self.model)[None]

    def update_constants(self, env_mask: Array) -> None:
        mujoco.mj_setConst(self.model, self._scratch)

    @functools.cached_property
    def _scratch(self) -> mujoco.MjData:
        """Data for `mj_setConst` to overwrite."""
        return mujoco.MjData(self.model)

    def get_state(self) -> Array:
        state = np.empty(mujoco.mj_stateSize(self.model, _FULL_STATE))
        mujoco.mj_getState(self.model, self.data, state, _FULL_STATE)
        return state[None]

    def set_state(self, state: Array) -> None:
        mujoco.mj_resetData(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, state[0], _FULL_STATE)
        mujoco.mj_forward(self.model, self.data)


class BatchPhysics(Physics):
    """Many envs on a thread pool. Each gives the same bits as it would alone.

    Force sensors are up to date only after `forward`, and after each `decimation` physics steps from there.
    Envs share their `MjData`, so `bind` only the state and what every `mj_forward` computes: a field that is
    computed on demand, such as `cfrc_ext`, could hold another env's values.
    `threads` is 1 or more: for 0, MuJoCo would count the machine's cores, and not those of this process.
    """

    final_state: Array | None = None
    """After `close`, the state that it had then."""

    def __init__(self, model: mujoco.MjModel, count: int, threads: int, decimation: int = 1) -> None:
        super().__init__(model)
        self._decimation, self._actions_taken = decimation, 0
        self._schedule = schedule = SensorSchedule(model, decimation)
        # An `MjData` for each thread stays in the CPU's cache, which one for each env does not.
        self._batch = Batch(schedule.model, count, threads, persistent=self.has_hidden_state)
        # A state is that of `model`, without the schedule's buffers.
        start, stop = (mujoco.mj_stateSize(each, _UP_TO_HISTORY) for each in (model, schedule.model))
        self._state_columns = np.r_[:start, stop : self._batch.nstate]
        self._process = None if threads == 1 else os.getpid()
        if threads > 1:
            _threaded_batches.add(self._batch)
        self._bind_arrays()
        self.warnings = self._batch.warning[:, :, 1]

    def step(self, substeps: int, env_mask: Array) -> None:
        self._require_threads()
        if substeps == self._decimation:
            self._actions_taken += 1
            if self._actions_taken % _RESCHEDULE_PERIOD == 0:
                self._schedule_sensors(np.flatnonzero(env_mask))
        try:
            self._batch.step(env_mask, substeps, mujoco.mjtStage.mjSTAGE_VEL)
        except SimulationError as error:
            self.warnings[error.ids, mujoco.mjtWarning.mjWARN_CNSTRFULL] += 1

    def clear(self, env_mask: Array) -> None:
        self._require_threads()
        self._batch.reset(env_mask, stage=mujoco.mjtStage.mjSTAGE_NONE)

    def forward(self, env_mask: Array) -> None:
        envs = np.flatnonzero(env_mask)
        self._schedule.sample_now(self._batch.history, envs)
        self._batch.forward(env_mask)
        self._schedule_sensors(envs)

    def _schedule_sensors(self, envs: Array) -> None:
        self._schedule.sample_at_action_ends(self._batch.history, self._batch.time, envs)

    def bind(self, field: str) -> Array:
        values = self._batch.bind(field)
        return values[:, : self.model.nhistory] if field == "history" else values

    def model_field(self, field: str) -> Array:
        return self._batch.expand(field)

    def update_constants(self, env_mask: Array) -> None:
        self._require_threads()
        self._batch.set_const(env_mask)

    def get_state(self) -> Array:
        if self.final_state is not None:
            return self.final_state.copy()
        return self._batch.state.take(self._state_columns, axis=1)

    def set_state(self, state: Array) -> None:
        self._require_threads()
        self._batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._batch.state[:, self._state_columns] = state
        self.forward(np.ones(self._batch.nsim, bool))

    @property
    def has_hidden_state(self) -> bool:
        """Whether a step may depend on more than `mjSTATE_INTEGRATION`, as with sleep, IPC or plugins."""
        flags = mujoco.mjtEnableBit.mjENBL_SLEEP.value | mujoco.mjtEnableBit.mjENBL_IPC.value
        return bool(self.model.opt.enableflags & flags or self.model.nplugin)

    def copy_state(self, source: int, targets: Array) -> None:
        """Give the envs `targets` the state of the env `source`. Their next step updates their readings."""
        for array in (self._batch.state, self._batch.warning):
            array[targets] = array[source]

    def close(self) -> None:
        """Let go of MuJoCo's batch, whose threads end once nothing holds a view of its arrays either.

        Only `model`, `get_state` and a copy of the `readings` remain.
        """
        self.final_state, self.readings = self.get_state(), Readings(*map(np.copy, self.readings))
        del self._batch, self.ctrl, self.history, self.xfrc_applied, self.warnings

    def _require_threads(self) -> None:
        """Refuse to run in a forked child, which inherits no threads and would wait for them for ever."""
        if self._process not in (None, os.getpid()):
            raise InputError("these envs were made before a fork: make them in the process that steps them")
