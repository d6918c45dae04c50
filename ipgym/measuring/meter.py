"""The balance quantities of anyone's `MjModel` and `MjData`."""

import math

import mujoco
import numpy as np

from ipgym.core.errors import InputError, check_number
from ipgym.core.interpreting import interpreted
from ipgym.core.records import Array, box
from ipgym.measuring.constants import MOST_CORNERS, estimate_body
from ipgym.measuring.contacts import Contacts
from ipgym.measuring.feet import MOST_FEET, Feet, choose_feet
from ipgym.measuring.plumb import PlumbLine
from ipgym.measuring.sensing import sense
from ipgym.measuring.skeleton import Skeleton
from ipgym.simulation.physics import Readings
from ipgym.simulation.state import BALANCE_FIELDS, Balance, Field, shape_in, sized_states

ROOM = {
    "joints": 1,
    "scan columns": 1,
    "feet": MOST_FEET,
    "points": MOST_FEET * MOST_CORNERS,
    "contacts": MOST_FEET * MOST_CORNERS + 32,
}
"""Every robot's record has these sizes, so that all share the compiled code. Spare feet carry no load."""

_MOTION = sum(
    getattr(mujoco.mjtState, f"mjSTATE_{name}").value for name in ("QPOS", "QVEL", "MOCAP_POS", "MOCAP_QUAT")
)


def measure_balance(model: mujoco.MjModel, data: mujoco.MjData, feet: Feet | None = None) -> Balance:
    """The balance quantities after `mj_step` or `mj_forward`. Neither the model nor the data is changed.

    `feet` has, for each foot, a body's name, a geom's name or id, or a list of these. Without it they are
    found. In a loop, use a `BalanceMeter`, which studies the model only once and runs compiled code.
    """
    return _UncompiledMeter(model, feet).measure(data)


class BalanceMeter:
    """Measures one robot of a model again and again. `feet` is as for `measure_balance`.

    The other arguments, in metres and seconds, replace estimates from the legs' length. They bear only on
    `steps_to_capture` and `gait_polar`.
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
        skeleton = Skeleton(model)
        root, chosen = choose_feet(skeleton, feet)
        self.model = model
        self.feet = tuple(foot.name for foot in chosen)
        """Their names, in the order of the rows of `foot_force`."""

        self.body = box(estimate_body(skeleton, root, chosen))
        steps = {
            "step_reach": step_reach,
            "shortest_step_time": shortest_step_time,
            "usual_step_time": usual_step_time,
        }
        for name, value in steps.items():
            if value is not None:
                self.body[name] = check_number(name, value, 0.001)
        self._recipe = (feet, steps)
        self._contacts, self._plumb_line = Contacts(skeleton, root, chosen), PlumbLine(skeleton, root)
        self._parts = skeleton.is_within[root]

        # After mj_step the user's positions are a substep old. They are worked out afresh in this copy.
        self._fresh = fresh = skeleton.standing
        self._readings = Readings(*(getattr(fresh, name)[None] for name in Readings._fields))
        self._com = fresh.subtree_com[root]
        self._momenta = fresh.subtree_linvel[root], fresh.subtree_angmom[root]

        self.states, readable = sized_states(ROOM, {}, 1)
        self._results = [self.in_use(readable[name], field) for name, field in BALANCE_FIELDS.items()]
        self.reset()

    def __getstate__(self) -> tuple:
        """A copy starts afresh, since it is given other data."""
        return self.model, *self._recipe

    def __setstate__(self, state: tuple) -> None:
        model, feet, steps = state
        BalanceMeter.__init__(self, model, feet, **steps)

    def reset(self) -> None:
        """Forget earlier calls. It happens by itself when the time goes back, or with another `MjData`."""
        self.states.view(np.uint8).fill(0)
        self._data: mujoco.MjData | None = None
        self._time, self._has_stood = math.inf, False

    def measure(self, data: mujoco.MjData) -> Balance:
        """The balance quantities after `mj_step` or `mj_forward`, in arrays that are safe to keep."""
        self.update(data)
        return self.latest()

    def latest(self) -> Balance:
        balance = Balance(*[values.copy()[0] for values in self._results])
        if not balance.zmp_valid:
            balance.zmp[2] = self._ground_height(otherwise=balance.zmp[2])
        return balance

    def in_use(self, env_mask: Array, field: Field) -> Array:
        """A view of a field's rows, without the room that this robot's feet and polygon do not need."""
        sizes = ROOM | {"feet": int(self.body["feet"]), "points": int(self.body["corners"])}
        return env_mask[:, *map(slice, shape_in(field, sizes))]

    def update(self, data: mujoco.MjData) -> None:
        """Bring `states` up to date."""
        if self._data is None or data is not self._data or data.time < self._time:
            self._check_fit(data)
            self.reset()
        time = data.time
        if time == self._time and not self._is_unmoved(data):
            self.reset()
        self._refresh(data)

        if self._data is None:
            pushes = data.xfrc_applied[self._parts, :3].sum(axis=0)
            self.states["com_acceleration"] = pushes / self.body["mass"] + self.model.opt.gravity
        if not self._has_stood:  # There is no last support, over which to take the height in flight.
            self.states["support_height"] = self._ground_height(self._com[2] - self.body["com_height"])
        geoms, contacts, elapsed = self._contacts.geoms, self._contacts.read(data), time - self._time
        self._has_stood |= self._sense(
            self.states, self.body, geoms, contacts, self._readings, self._momenta, elapsed
        )
        self._data, self._time = data, time

    def _check_fit(self, data: mujoco.MjData) -> None:
        if not isinstance(data, mujoco.MjData):
            raise InputError(f"the data must be a mujoco.MjData; got {type(data).__name__}")
        for name in ("qpos", "qvel", "mocap_pos", "xpos", "geom_xpos"):
            given, expected = len(getattr(data, name)), len(getattr(self._fresh, name))
            if given != expected:
                raise InputError(
                    f"the data is of another model: its {name} has length {given}, not {expected}. "
                    "Make it with mujoco.MjData(model)"
                )

    def _is_unmoved(self, data: mujoco.MjData) -> bool:
        """Whether the state is the one last measured, so that measuring it again must give the same."""
        return np.allclose(data.qpos, self._fresh.qpos, 0, 1e-12) and np.array_equal(
            data.qvel, self._fresh.qvel
        )

    def _refresh(self, data: mujoco.MjData) -> None:
        model, fresh = self.model, self._fresh
        mujoco.mj_copyState(model, data, fresh, _MOTION)
        mujoco.mj_kinematics(model, fresh)
        mujoco.mj_comPos(model, fresh)
        mujoco.mj_comVel(model, fresh)
        mujoco.mj_subtreeVel(model, fresh)
        if not math.isfinite(sum(self._momenta[1].tolist())):  # Every position and velocity bears on it.
            raise InputError("data.qpos and data.qvel must be finite; the robot's hold NaN or infinity")

    def _ground_height(self, otherwise: float) -> float:
        """Under the centre of mass."""
        depth = self._plumb_line.drop(self._fresh, self._com)
        return self._com[2] - depth if depth < math.inf else otherwise


class _UncompiledMeter(BalanceMeter):
    _sense = staticmethod(interpreted(sense))
