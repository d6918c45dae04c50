"""Walking by preview control of the zero-moment point (Kajita et al., 2003).

Footsteps give a reference ZMP, a cart on a table follows it by looking ahead, and inverse kinematics gives
the joints. A stabiliser keeps the body with the cart. `docs/preview.md` lists the departures.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_number
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box, record
from ipgym.core.vectors import assign
from ipgym.policies.scripted import Scripted

from ..common.model import OBSERVATIONS, controller_model, sole_position, update_kinematics
from .footsteps import FOOTSTEP, NEXT, QUEUE_LENGTH, STANCE
from .legs import drive_legs, new_legs
from .motion import settle_height
from .parameters import TABLE
from .pattern import (
    CART,
    choose_jerk,
    foresee,
    new_servo,
    reference,
    rejoin,
    roll_cart,
)
from .stabiliser import capture_error, stabilise
from .stepping import flat, foot_facing, locate, revise_steps


class Plan(NamedTuple):
    """A row for each env. Points are (forward, left) from the real centre of mass, as the `zmp` term is."""

    zmp: Array
    """The reference that the footsteps give."""
    com: Array
    """Where the cart is now."""
    foothold: Array
    """Where the middle of the next sole to land is to be."""
    leg: Array
    """Whose sole that is: 0 is the left."""
    step_time: Array
    """From the last landing to that one, in seconds."""


class Preview(Scripted):
    name = "preview"
    objective = "ipgym.baselines.preview.objective"
    # Numba warns of a record that begins with all the fields of another, as it would with NEEDS first.
    needs: ClassVar[tuple[str, ...]] = ("trunk_velocity", "angular_momentum", "zmp", *OBSERVATIONS)
    speed_range = (-0.6, 1.1)
    can_stand = True
    needs_stock_joints = True
    table = TABLE
    memory_type = np.dtype(
        [
            ("has_begun", np.bool_),
            ("steps", FOOTSTEP, QUEUE_LENGTH),
            ("phase", float),  # of the STANCE footstep
            ("dodge", complex),  # how far the NEXT one has been moved
            ("cart", CART),
            ("hips", complex),  # the real body, in the footsteps' frame
            ("com", complex),
            ("facing", complex),
            ("height", float),  # the hips' goal
            ("climb", float),
            ("foot", complex),  # the swing foot's path
            ("foot_velocity", complex),
            ("zmp", complex),  # what the stabiliser asks for
            ("cop", complex, 2),
            ("load", float, 2),
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        check_number("the parameter transfer of preview", self.parameters["transfer"], 0.05, 0.6)
        model = controller_model(self.robot, self.dt, self.speed_range)
        servo, self._preview = new_servo(self.robot, self.dt)
        self._parts = box(record(figure=model, servo=servo, legs=new_legs(model)))

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        _control(self._parts, self._preview, obs, memories, all_params, targets)

    def plan(self, ahead: float = 0.0) -> Plan:
        """The plan at the last observation given to `predict`, with the ZMP for `ahead` seconds after it."""
        ahead = check_number("ahead", ahead, 0)
        if len(self.memory) == 0:
            raise InputError("preview has no plan yet: call predict first")
        memories = self.memory
        step = memories["steps"][:, NEXT]

        def from_com(points: Array) -> Array:
            local = (points - memories["com"]) / memories["facing"]
            return np.column_stack([local.real, local.imag])

        zmp = _references(memories, self._tuning, ahead)
        cart = memories["cart"]["state"][:, 0]
        return Plan(
            from_com(zmp),
            from_com(cart),
            from_com(step["place"]),
            step["leg"].copy(),
            memories["steps"]["duration"][:, STANCE].copy(),
        )


@kernel
def _references(memories: Array, all_params: Array, ahead: float) -> Array:
    zmp = np.empty(len(memories), np.complex128)
    for i in range(len(memories)):
        zmp[i] = reference(memories[i], all_params[i % len(all_params)], ahead)
    return zmp


@kernel
def _control(
    boxed: Boxed, preview: Array, obs: Array, memories: Array, all_params: Array, targets: Array
) -> None:
    parts = boxed[()]
    for i in range(len(obs)):
        _act(parts, preview, obs[i], memories[i], all_params[i % len(all_params)])
        assign(targets[i], parts.figure.target)


@kernel
def _act(parts: Record, preview: Array, obs: Record, memory: Record, params: Record) -> None:
    walk(parts, preview, obs, memory, params, update_steps(parts, preview, obs, memory, params))


@kernel
def update_steps(parts: Record, preview: Array, obs: Record, memory: Record, params: Record) -> complex:
    """Move the plan on by one action. Returns the preview term from before the footsteps were revised."""
    model, servo = parts.figure, parts.servo
    update_kinematics(model, obs)
    if not memory.has_begun:
        _begin(model, memory, params)
    locate(model, memory, params)
    memory.phase += model.dt / memory.steps[STANCE].duration
    roll_cart(servo, memory.cart)

    expected = foresee(servo, preview, memory, params)
    revise_steps(model, servo, obs, memory, params, capture_error(servo, obs, memory, params))
    return expected


@kernel
def walk(
    parts: Record, preview: Array, obs: Record, memory: Record, params: Record, expected: complex
) -> None:
    model, servo = parts.figure, parts.servo
    foreseen = foresee(servo, preview, memory, params)
    rejoin(servo, memory.cart, foreseen - expected)
    choose_jerk(servo, memory.cart, reference(memory, params, 0.0), foreseen)

    stabilise(model, servo, obs, memory, params)
    settle_height(model, memory, params)
    drive_legs(model, servo, parts.legs, obs, memory, params)


@kernel
def _begin(model: Record, memory: Record, params: Record) -> None:
    """Plan to stand where the feet are, with the cart at rest between them."""
    for k in range(len(memory.steps)):
        step = memory.steps[k]
        step.leg, step.duration = k % 2, params.step_time
        step.place, step.facing = flat(sole_position(model, k % 2)), foot_facing(model, k % 2)
    memory.cart.state[0] = memory.zmp = reference(memory, params, 0.0)
    memory.has_begun, memory.height, memory.phase = True, -sole_position(model, 0)[2], 1.0
