"""Walking by preview control of the zero-moment point (Kajita et al., 2003).

Footsteps give a reference ZMP, a cart on a table follows it by looking ahead, and inverse kinematics gives
the joints. A stabiliser keeps the body with the cart. `docs/preview.md` says where this departs from the paper.
"""

import cmath
from typing import Any, NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_number
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box, record
from ipgym.core.vectors import Vector, clamp, put
from ipgym.policies.scripted import Scripted

from .figure import NEEDS, new_figure, read_pose, sole_of
from .preview_footsteps import FOOTSTEP, LAST, NEXT, QUEUE_LENGTH, STANCE, advance, lay
from .preview_legs import drive_legs, new_legs
from .preview_motion import foot_facing, seen_from_body, settle_height
from .preview_parameters import TABLE
from .preview_pattern import CART, choose_jerk, foresee, new_servo, reference, rejoin, roll_cart
from .preview_stabiliser import capture_error, dodge, is_swinging, must_step, press

_FASTEST_SIDEWAYS = 0.35  # of the highest forward speed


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
    needs = (*NEEDS, "trunk_velocity", "angular_momentum", "zmp")
    speed_range = (-0.6, 1.1)
    can_stand = True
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
            ("shortfall", complex),  # and how much further it would go on larger feet
            ("cop", complex, 2),
            ("load", float, 2),
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        figure = new_figure(self.robot, self.period, self.speed_range)
        self._parts = box(record(figure=figure, servo=new_servo(self.robot, self.period), legs=new_legs(figure)))

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._parts, seen, memory, tuning, targets)

    def plan(self, ahead: float = 0.0) -> Plan:
        """The plan at the last observation given to `predict`, with the ZMP for `ahead` seconds after it."""
        ahead = check_number("ahead", ahead, 0)
        if len(self._memory) == 0:
            raise InputError("preview has no plan yet: call predict first")
        memory = self._memory
        step = memory["steps"][:, NEXT]

        def from_com(points: Array) -> Array:
            local = (points - memory["com"]) / memory["facing"]
            return np.column_stack([local.real, local.imag])

        zmp = _references(memory, self._tuning, ahead)
        cart = memory["cart"]["state"][:, 0]
        return Plan(from_com(zmp), from_com(cart), from_com(step["place"]), step["leg"].copy(), memory["steps"]["duration"][:, STANCE].copy())


@kernel
def _references(memory: Array, tuning: Array, ahead: float) -> Array:
    zmp = np.empty(len(memory), np.complex128)
    for i in range(len(memory)):
        zmp[i] = reference(memory[i], tuning[i % len(tuning)], ahead)
    return zmp


@kernel
def _control(boxed: Boxed, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    parts = boxed[()]
    for i in range(len(seen)):
        _act(parts.figure, parts.servo, parts.legs, seen[i], memory[i], tuning[i % len(tuning)])
        put(targets[i], parts.figure.target)


@kernel
def _act(figure: Record, servo: Record, legs: Record, seen: Record, m: Record, p: Record) -> None:
    read_pose(figure, seen)
    if not m.has_begun:
        _begin(figure, m, p)
    _locate(figure, m, p)
    m.phase += figure.period / m.steps[STANCE].duration
    roll_cart(servo, m.cart)

    expected = foresee(servo, m, p)
    _revise_steps(figure, servo, seen, m, p)
    foreseen = foresee(servo, m, p)
    rejoin(servo, m.cart, foreseen - expected)
    choose_jerk(servo, m.cart, reference(m, p, 0.0), foreseen)

    press(figure, servo, seen, m, p)
    settle_height(figure, m, p)
    drive_legs(figure, servo, legs, seen, m, p)


@kernel
def _begin(figure: Record, m: Record, p: Record) -> None:
    """Plan to stand where the feet are, with the cart at rest between them."""
    for k in range(len(m.steps)):
        step = m.steps[k]
        step.leg, step.duration = k % 2, p.step_time
        step.place, step.facing = _flat(sole_of(figure, k % 2)), foot_facing(figure, k % 2)
    m.cart.state[0] = m.zmp = reference(m, p, 0.0)
    m.has_begun, m.height, m.phase = True, -sole_of(figure, 0)[2], 1.0


@kernel
def _locate(figure: Record, m: Record, p: Record) -> None:
    """Find the body in the footsteps' frame, from the foot that the plan loads more."""
    step = m.steps[LAST if m.phase < p.transfer / 2 else STANCE]
    m.facing = step.facing * foot_facing(figure, step.leg).conjugate()
    m.hips = step.place - _flat(sole_of(figure, step.leg)) * m.facing
    m.com = m.hips + _flat(figure.com) * m.facing
    if not is_swinging(m, p):
        m.foot, m.foot_velocity = m.hips + _flat(sole_of(figure, m.steps[LAST].leg)) * m.facing, 0j


@kernel
def _revise_steps(figure: Record, servo: Record, seen: Record, m: Record, p: Record) -> None:
    """Begin the next footstep when it is due, note where its foot has really landed, and answer a push."""
    error = capture_error(servo, seen, m, p)
    is_standing = not m.steps[NEXT].is_step
    stumbles = is_standing and must_step(m, p, error)
    is_idle = is_standing and not m.steps[NEXT + 1].is_step and m.phase > p.transfer
    is_due = m.phase >= 1 or is_idle or stumbles
    if is_due:
        m.phase, m.dodge = max(m.phase - 1, 0.0) % 1, 0j
        advance(m.steps)
    if is_due or m.phase < p.transfer / 2:
        stance = m.steps[STANCE]
        stance.place = m.hips + _flat(sole_of(figure, stance.leg)) * m.facing
        stance.facing = m.facing * foot_facing(figure, stance.leg)
        if not m.steps[NEXT + 1].is_step:
            m.steps[NEXT + 1].place = stance.place
    if is_due:
        slowest, fastest = figure.speed_range[0], figure.speed_range[1]
        sideways = _FASTEST_SIDEWAYS * fastest
        velocity = complex(clamp(seen.command[0], slowest, fastest), clamp(seen.command[1], -sideways, sideways))
        lay(m.steps, NEXT + 1, p, velocity, m.facing * cmath.rect(1.0, seen.heading_error[0]), seen.command[2])
    if stumbles and m.steps[NEXT].leg == int(seen_from_body(m, error, 0.0)[1] < 0):
        m.steps[NEXT].is_step = m.steps[NEXT + 1].is_step = True
    if m.steps[NEXT].is_step and not is_due:
        dodge(servo, m, p, error)


@kernel
def _flat(point: Vector) -> complex:
    return complex(point[0], point[1])
