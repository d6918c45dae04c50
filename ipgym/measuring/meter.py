"""`BalanceMeter` and `measure_balance`: the balance quantities of any `MjModel` and `MjData`."""

import math

import mujoco
import numpy as np

from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.core.errors import InputError, check_number
from ipgym.core.interpreting import interpreted
from ipgym.core.records import Array, box
from ipgym.measuring.contacts import ContactReader
from ipgym.measuring.feet import MAX_FEET, Feet, choose_feet
from ipgym.measuring.ground_ray import GroundRay
from ipgym.measuring.robot_record import MAX_FOOT_VERTICES, estimate_robot_record
from ipgym.measuring.sensing import sense
from ipgym.simulation.physics import Readings
from ipgym.simulation.state import BALANCE_FIELDS, Balance, Field, shape_in, sized_states

_POINTS = MAX_FEET * MAX_FOOT_VERTICES  # of the support polygon
RECORD_SIZES = {"joints": 1, "scan columns": 1, "feet": MAX_FEET, "points": _POINTS, "contacts": _POINTS + 32}
"""The array sizes of the state record. They are the same for every robot, so all share the compiled code."""

_KINEMATIC_FIELDS = ("QPOS", "QVEL", "MOCAP_POS", "MOCAP_QUAT")
_KINEMATIC_STATE = sum(getattr(mujoco.mjtState, f"mjSTATE_{name}").value for name in _KINEMATIC_FIELDS)


def measure_balance(model: mujoco.MjModel, data: mujoco.MjData, feet: Feet | None = None) -> Balance:
    """Measure a robot's CoM, ZMP, capture point (DCM), support polygon and other balance quantities, once.

    Neither the model nor the data is changed. This analyses the model on every call and compiles nothing, so
    in a loop use a `BalanceMeter`.

    Args:
        model: Any model with a legged robot whose root is free or planar.
        data: Its data, after `mj_step`, `mj_step1` or `mj_forward`.
        feet: For each foot a body's name, a geom's name or id, or a list of these. By default they are the
            ends of the limbs on which the model stands, or else those that are named like feet.

    Returns:
        The balance quantities, in the world frame and in SI units.

    Example:
        >>> import gymnasium as gym, ipgym, mujoco
        >>> model = gym.make("Hopper-v5").unwrapped.model
        >>> data = mujoco.MjData(model)
        >>> mujoco.mj_step(model, data, 200)
        >>> balance = ipgym.measure_balance(model, data)
        >>> bool(balance.zmp_valid), balance.foot_force.shape
        (True, (1, 3))
    """
    return _UncompiledMeter(model, feet).measure(data)


class BalanceMeter:
    """Measures the balance quantities of one robot in any MuJoCo model, step after step.

    It analyses the model once and runs compiled code. It changes neither the model nor the data.

    The step parameters affect only `steps_to_capture` and `gait_polar`. By default they are estimated from
    the leg length.

    Args:
        model: Any model with a legged robot whose root is free or planar.
        feet: For each foot a body's name, a geom's name or id, or a list of these. By default they are the
            ends of the limbs on which the model stands, or else those that are named like feet.
            With several robots in the model, name the feet of one.
        step_reach: The longest step, in m.
        shortest_step_time: The shortest duration of a step, in s.
        usual_step_time: The default duration of a step, in s.

    Attributes:
        model: The model.
        feet: The names of the feet, in the order of the rows of `Balance.foot_force`.
        body: A record of the robot's constants, such as `mass` (kg) and `step_reach` (m).
        states: A record array with one row, for the state last measured. It is padded to 16 feet.

    Example:
        >>> import gymnasium as gym, ipgym, mujoco
        >>> model = gym.make("Hopper-v5").unwrapped.model
        >>> data = mujoco.MjData(model)
        >>> mujoco.mj_step(model, data, 200)
        >>> meter = ipgym.BalanceMeter(model)
        >>> meter.feet
        ('foot_geom',)
        >>> meter.measure(data).capture_point.shape
        (2,)
    """

    _sense = staticmethod(sense)

    def __init__(
        self,
        model: mujoco.MjModel,
        feet: Feet | None = None,
        *,
        step_reach: float | None = None,
        shortest_step_time: float | None = None,
        usual_step_time: float | None = None,
    ) -> None:
        if not isinstance(model, mujoco.MjModel):
            raise InputError(f"the model must be a mujoco.MjModel; got {type(model).__name__}")
        tree = KinematicTree(model)
        root, chosen = choose_feet(tree, feet)
        self.model = model
        self.feet = tuple(foot.name for foot in chosen)

        self.body = box(estimate_robot_record(tree, root, chosen))
        overrides = {
            "step_reach": step_reach,
            "shortest_step_time": shortest_step_time,
            "usual_step_time": usual_step_time,
        }
        for name, value in overrides.items():
            if value is not None:
                self.body[name] = check_number(name, value, 0.001)
        self._arguments = (feet, overrides)
        self._contacts, self._ground_ray = ContactReader(tree, root, chosen), GroundRay(tree, root)
        self._in_robot = tree.in_subtree[root]

        # After mj_step the user's positions are a substep old. They are recomputed in this private data.
        self._scratch = scratch = tree.data
        self._readings = Readings(*(getattr(scratch, name)[None] for name in Readings._fields))
        self._com = scratch.subtree_com[root]
        self._motion = scratch.subtree_linvel[root], scratch.subtree_angmom[root]

        self.states, readable = sized_states(RECORD_SIZES, {}, 1)
        self._results = [self.in_use(readable[name], field) for name, field in BALANCE_FIELDS.items()]
        self.reset()

    def __getstate__(self) -> tuple:
        """Keep only the arguments. A copy starts with no history, since it will be given other data."""
        return self.model, *self._arguments

    def __setstate__(self, state: tuple) -> None:
        model, feet, overrides = state
        BalanceMeter.__init__(self, model, feet, **overrides)

    def reset(self) -> None:
        """Forget earlier calls, from which the CoM's acceleration and the last support's height are taken.

        This happens by itself when the time goes back, or when the meter is given another `MjData`.
        """
        self.states.view(np.uint8).fill(0)
        self._data: mujoco.MjData | None = None
        self._time, self._has_had_support = math.inf, False

    def measure(self, data: mujoco.MjData) -> Balance:
        """Measure the present state.

        Args:
            data: The model's data, after `mj_step`, `mj_step1` or `mj_forward`.

        Returns:
            The balance quantities, in the world frame and in SI units. The arrays are copies, safe to keep.
        """
        self.update(data)
        return self.latest()

    def latest(self) -> Balance:
        """Read the last measurement again, without measuring.

        Returns:
            A copy of the balance quantities from the last `measure` or `update`.
        """
        balance = Balance(*[values.copy()[0] for values in self._results])
        if not balance.zmp_valid:
            balance.zmp[2] = self._ground_height(fallback=balance.zmp[2])
        return balance

    def in_use(self, rows: Array, field: Field) -> Array:
        """Trim the padding for unused feet and polygon vertices from one field of a record array.

        Args:
            rows: The field's values, with a leading axis for the records.
            field: Its definition, which says what its axes are.

        Returns:
            A view with this robot's number of feet and of vertices.
        """
        sizes = RECORD_SIZES | {"feet": int(self.body["feet"]), "points": int(self.body["corners"])}
        return rows[:, *map(slice, shape_in(field, sizes))]

    def update(self, data: mujoco.MjData) -> None:
        """Measure the present state into `states`, without copying out a result.

        Args:
            data: The model's data, after `mj_step`, `mj_step1` or `mj_forward`.
        """
        if self._data is None or data is not self._data or data.time < self._time:
            self._check_data(data)
            self.reset()
        time = data.time
        if time == self._time and not self._is_unmoved(data):
            self.reset()
        self._refresh(data)

        if self._data is None:
            pushes = data.xfrc_applied[self._in_robot, :3].sum(axis=0)
            self.states["com_acceleration"] = pushes / self.body["mass"] + self.model.opt.gravity
        if not self._has_had_support:  # In flight the last support's height is used, and there is none yet.
            self.states["support_height"] = self._ground_height(self._com[2] - self.body["com_height"])
        geoms, contacts, dt = self._contacts.geoms, self._contacts.read(data), time - self._time
        has_support = self._sense(self.states, self.body, geoms, contacts, self._readings, self._motion, dt)
        self._has_had_support |= has_support
        self._data, self._time = data, time

    def _check_data(self, data: mujoco.MjData) -> None:
        if not isinstance(data, mujoco.MjData):
            raise InputError(f"the data must be a mujoco.MjData; got {type(data).__name__}")
        for name in ("qpos", "qvel", "mocap_pos", "xpos", "geom_xpos"):
            given, expected = len(getattr(data, name)), len(getattr(self._scratch, name))
            if given != expected:
                raise InputError(
                    f"the data is of another model: its {name} has length {given}, not {expected}. "
                    "Make it with mujoco.MjData(model)"
                )

    def _is_unmoved(self, data: mujoco.MjData) -> bool:
        """Whether the state is the one last measured, so that measuring again must give the same result."""
        last = self._scratch
        return np.allclose(data.qpos, last.qpos, 0, 1e-12) and np.array_equal(data.qvel, last.qvel)

    def _refresh(self, data: mujoco.MjData) -> None:
        """Recompute the positions, velocities and momenta from the user's `qpos` and `qvel`."""
        model, scratch = self.model, self._scratch
        mujoco.mj_copyState(model, data, scratch, _KINEMATIC_STATE)
        mujoco.mj_kinematics(model, scratch)
        mujoco.mj_comPos(model, scratch)
        mujoco.mj_comVel(model, scratch)
        mujoco.mj_subtreeVel(model, scratch)
        if not math.isfinite(sum(self._motion[1].tolist())):  # It depends on every position and velocity.
            raise InputError("data.qpos and data.qvel must be finite; the robot's hold NaN or infinity")

    def _ground_height(self, fallback: float) -> float:
        """The height of the ground under the CoM, in m, or `fallback` if there is no ground there."""
        depth = self._ground_ray.distance(self._scratch, self._com)
        return self._com[2] - depth if depth < math.inf else fallback


class _UncompiledMeter(BalanceMeter):
    """A meter that runs its kernels as plain Python: for one call that is quicker than compiling them."""

    _sense = staticmethod(interpreted(sense))
