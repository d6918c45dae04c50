"""Walking by preview control of the zero-moment point (Kajita et al., 2003).

Footsteps give a reference ZMP, a cart on a table follows it by looking ahead, and inverse kinematics gives
the joints. A stabiliser keeps the body with the cart. `docs/preview.md` lists the departures.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_number
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box, record
from ipgym.core.vectors import put
from ipgym.policies.scripted import Scripted

from .figure import NEEDS, new_figure, read_pose, sole_of
from .preview_footsteps import FOOTSTEP, NEXT, QUEUE_LENGTH, STANCE
from .preview_legs import drive_legs, new_legs
from .preview_motion import settle_height
from .preview_parameters import TABLE
from .preview_pattern import CART, choose_jerk, foresee, new_servo, reference, rejoin, roll_cart
from .preview_stabiliser import capture_error, stabilise
from .preview_stepping import flat, foot_facing, locate, revise_steps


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
    # Numba warns of a record that begins with all the fields of another, as it would with NEEDS first.
    needs: ClassVar[tuple[str, ...]] = ("trunk_velocity", "angular_momentum", "zmp", *NEEDS)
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
        figure = new_figure(self.robot, self.period, self.speed_range)
        servo, self._preview = new_servo(self.robot, self.period)
        self._parts = box(record(figure=figure, servo=servo, legs=new_legs(figure)))

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._parts, self._preview, seen, memory, tuning, targets)

    def plan(self, ahead: float = 0.0) -> Plan:
        """The plan at the last observation given to `predict`, with the ZMP for `ahead` seconds after it."""
        ahead = check_number("ahead", ahead, 0)
        if len(self.memory) == 0:
            raise InputError("preview has no plan yet: call predict first")
        memory = self.memory
        step = memory["steps"][:, NEXT]

        def from_com(points: Array) -> Array:
            local = (points - memory["com"]) / memory["facing"]
            return np.column_stack([local.real, local.imag])

        zmp = _references(memory, self._tuning, ahead)
        cart = memory["cart"]["state"][:, 0]
        return Plan(
            from_com(zmp),
            from_com(cart),
            from_com(step["place"]),
            step["leg"].copy(),
            memory["steps"]["duration"][:, STANCE].copy(),
        )


@kernel
def _references(memory: Array, tuning: Array, ahead: float) -> Array:
    zmp = np.empty(len(memory), np.complex128)
    for i in range(len(memory)):
        zmp[i] = reference(memory[i], tuning[i % len(tuning)], ahead)
    return zmp


@kernel
def _control(boxed: Boxed, preview: Array, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    parts = boxed[()]
    for i in range(len(seen)):
        _act(parts, preview, seen[i], memory[i], tuning[i % len(tuning)])
        put(targets[i], parts.figure.target)


@kernel
def _act(parts: Record, preview: Array, seen: Record, m: Record, p: Record) -> None:
    walk(parts, preview, seen, m, p, update_steps(parts, preview, seen, m, p))


@kernel
def update_steps(parts: Record, preview: Array, seen: Record, m: Record, p: Record) -> complex:
    """Move the plan on by one action. Returns the preview term from before the footsteps were revised."""
    figure, servo = parts.figure, parts.servo
    read_pose(figure, seen)
    if not m.has_begun:
        _begin(figure, m, p)
    locate(figure, m, p)
    m.phase += figure.period / m.steps[STANCE].duration
    roll_cart(servo, m.cart)

    expected = foresee(servo, preview, m, p)
    revise_steps(figure, servo, seen, m, p, capture_error(servo, seen, m, p))
    return expected


@kernel
def walk(parts: Record, preview: Array, seen: Record, m: Record, p: Record, expected: complex) -> None:
    figure, servo = parts.figure, parts.servo
    foreseen = foresee(servo, preview, m, p)
    rejoin(servo, m.cart, foreseen - expected)
    choose_jerk(servo, m.cart, reference(m, p, 0.0), foreseen)

    stabilise(figure, servo, seen, m, p)
    settle_height(figure, m, p)
    drive_legs(figure, servo, parts.legs, seen, m, p)


@kernel
def _begin(figure: Record, m: Record, p: Record) -> None:
    """Plan to stand where the feet are, with the cart at rest between them."""
    for k in range(len(m.steps)):
        step = m.steps[k]
        step.leg, step.duration = k % 2, p.step_time
        step.place, step.facing = flat(sole_of(figure, k % 2)), foot_facing(figure, k % 2)
    m.cart.state[0] = m.zmp = reference(m, p, 0.0)
    m.has_begun, m.height, m.phase = True, -sole_of(figure, 0)[2], 1.0
