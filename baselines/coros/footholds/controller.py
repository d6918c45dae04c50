"""`coros` in an env that gives footholds.

The footholds say where the capture point must be at the next landing. The virtual force steers it there, and
the step is timed for it. As far as that will not do, the foot goes where the pendulum of `coros` puts it.
"""

import math

from ipgym.balance.pendulum import natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.vectors import Vector, assign, clamp, lerp
from ipgym.policies.parameters import Parameter

from ...common.arms import SwingingArms
from ...common.model import ankle_position, effective_com, side_sign, sole_position
from ...preview.footsteps import into_box
from ..controller import Coros, HumanoidCoros, move, prepare
from ..ground import feel_height
from ..parameters import TABLE
from ..stance import capture_offset, must_step, stand, support, tune_speed
from ..style import follow_style
from ..swing import foot_yaw, foothold, lift_off, swing, urgency

AIMING = {
    "pivot_ahead": Parameter(
        -0.05, 0.08, "m", "where the pendulum stands with no virtual force, from the ankle"
    ),
    "pivot_inward": Parameter(-0.04, 0.04, "m", "the same sideways"),
    "pendulum_rate": Parameter(0.7, 1.2, "", "its frequency, over that of a point mass at this height"),
    "aim_gain": Parameter(0.5, 3.0, "", "on the virtual force that would bring the capture point to its aim"),
    "lateral_aim_gain": Parameter(0.5, 3.0, "", "the same sideways"),
    "timing_gain": Parameter(0.0, 8.0, "1/m", "the rise in step rate for each metre past the aim, forward"),
    "lateral_timing_gain": Parameter(0.0, 10.0, "1/m", "and outward"),
    "most_delay": Parameter(0.0, 0.5, "", "the largest fall in step rate"),
    "slack_length": Parameter(
        0.03, 0.3, "m", "the capture point may miss its aim by this before the foot does"
    ),
    "slack_width": Parameter(0.02, 0.2, "m", "the same sideways"),
    "dodge_gain": Parameter(0.0, 1.5, "", "how much of the rest the foot then moves by"),
    "giving_up": Parameter(0.03, 0.4, "m", "the further miss at which the foothold counts for nothing"),
    "overreach": Parameter(
        -0.15, 0.1, "", "how far past the foothold the foot aims, as a share of its stride"
    ),
    "aim_ahead": Parameter(-0.05, 0.05, "m", "and how far ahead of it"),
    "aim_outward": Parameter(-0.04, 0.04, "m", "and outward"),
}

_SHIFT = 0.4  # From standing, the capture point first goes this share of the way to the foot that stays.


class FootholdCoros(Coros):
    name = "coros_footholds"
    required_terms = ("footholds", "foothold_side", *Coros.required_terms)
    table = AIMING | TABLE  # Its own come first: Numba takes a record for another that it begins with.

    def _drive(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        _control(self._model, obs, memories, all_params, self._styles, targets)


class HumanoidFootholdCoros(SwingingArms, FootholdCoros):
    memory_type = HumanoidCoros.memory_type


@kernel
def _control(
    boxed: Boxed, obs: Array, memories: Array, all_params: Array, styles: Array, targets: Array
) -> None:
    model = boxed[()]
    for i in range(len(obs)):
        follow_style(model, obs[i], memories[i], styles[i % len(styles)])
        _act(model, obs[i], memories[i], all_params[i % len(all_params)])
        assign(targets[i], model.target)


@kernel
def _act(model: Record, obs: Record, memory: Record, params: Record) -> None:
    was_standing, side = not memory.is_stepping, obs.foothold_side[0]
    prepare(model, obs, memory, params)
    if was_standing and side != 0:
        half_gap = (sole_position(model, 0)[1] - sole_position(model, 1)[1]) / 2
        if -side * capture_offset(model, obs)[1] < _SHIFT * half_gap and not must_step(model, obs):
            memory.is_stepping = False
            memory.speed[:] = 0.0
            stand(model, obs, memory, params, -side * half_gap)
            return
        lift_off(model, memory, int(side < 0))
    if memory.is_stepping and side == side_sign(memory.swing):
        _step(model, obs, memory, params)
    else:  # There is no foothold for this foot.
        move(model, obs, memory, params)


@kernel
def _step(model: Record, obs: Record, memory: Record, params: Record) -> None:
    feel_height(model, obs, memory)
    time = memory.shape.time
    landing, yaw, push = aim_step(model, obs, memory, params, obs.footholds, (time, time, time))
    swing(model, obs, memory, params, landing, yaw)
    support(model, obs, memory, params, push)


@kernel
def aim_step(
    model: Record, obs: Record, memory: Record, params: Record, footholds: Array, times: Vector
) -> tuple[Vector, float, Vector]:
    """Advance the phase, and return the foot's landing, its yaw and the virtual force.

    `times` holds the time for which a foot is to stand alone on each of the three footholds.
    """
    side = side_sign(memory.swing)
    miss, push = _capture_miss(model, obs, memory, params, footholds, times)
    excess = miss - into_box(miss, 1 + 0j, params.slack_length, params.slack_width)
    alarm = min(abs(excess) / params.giving_up, 1.0)

    place, catch = _ankle_place(model, footholds, memory, 0), foothold(model, obs, memory, params)
    place += params.overreach * (place - complex(memory.lift_off[0], memory.lift_off[1]))
    place += complex(params.aim_ahead, side * params.aim_outward) + params.dodge_gain * excess
    landing = (lerp(place.real, catch[0], alarm), lerp(place.imag, catch[1], alarm), 0.0)
    timing = (
        params.timing_gain * miss.real * clamp(memory.speed[0], -1.0, 1.0)
        + params.lateral_timing_gain * side * miss.imag
    )
    rate = lerp(
        clamp(1 + timing, 1 - params.most_delay, params.most_hurry), urgency(memory, params, catch), alarm
    )
    memory.phase += rate * model.dt / memory.shape.time

    yaw, usual = (
        lerp(footholds[2], foot_yaw(model, obs, memory, params), alarm),
        tune_speed(model, obs, memory, params),
    )
    return landing, yaw, (lerp(push[0], usual[0], alarm), lerp(push[1], usual[1], alarm), 0.0)


@kernel
def _capture_miss(
    model: Record, obs: Record, memory: Record, params: Record, footholds: Array, times: Vector
) -> tuple[complex, Vector]:
    """How far from its aim the capture point is headed, and the virtual force against that, over the mass."""
    stance, side = 1 - memory.swing, side_sign(memory.swing)
    height = max(model.com[2] - sole_position(model, stance)[2], 0.2 * model.leg_length)
    omega = params.pendulum_rate * natural_frequency(height, model.gravity)

    # Backward from the last foothold: over a step, the capture point's offset from the pivot grows.
    first = _ankle_place(model, footholds, memory, 0) + complex(
        params.pivot_ahead, -side * params.pivot_inward
    )
    second = _ankle_place(model, footholds, memory, 1) + complex(
        params.pivot_ahead, side * params.pivot_inward
    )
    third = _ankle_place(model, footholds, memory, 2) + complex(
        params.pivot_ahead, -side * params.pivot_inward
    )
    aim = third + (second - first) * math.exp(-omega * times[2])
    aim = second + (aim - second) * math.exp(-omega * times[1])
    aim = first + (aim - first) * math.exp(-omega * times[0])

    ankle, pivot = ankle_position(model, stance), complex(params.pivot_ahead, side * params.pivot_inward)
    x, y, _ = effective_com(model)
    com = complex(x - ankle[0], y - ankle[1])
    capture = com + complex(obs.com_velocity[0], obs.com_velocity[1]) * (1 / omega)
    growth = math.exp(omega * max(1 - memory.phase, 0.0) * memory.shape.time)
    miss = pivot + (capture - pivot) * growth - aim
    push = -miss * (omega**2 / max(growth - 1, 0.3))
    return miss, (
        clamp(params.aim_gain * push.real, -params.most_braking, params.most_thrust),
        clamp(params.lateral_aim_gain * push.imag, -params.most_lateral, params.most_lateral),
        0.0,
    )


@kernel
def _ankle_place(model: Record, footholds: Array, memory: Record, k: int) -> complex:
    """Where the ankle is on foothold k, from the stance ankle: forward + i leftward."""
    forward, left, heading = footholds[3 * k : 3 * k + 3]
    chain, stance = model.chain[memory.swing], ankle_position(model, 1 - memory.swing)
    behind = chain.sole[0] - chain.anchor[-1, 0]
    return complex(
        forward - behind * math.cos(heading) - stance[0], left - behind * math.sin(heading) - stance[1]
    )
