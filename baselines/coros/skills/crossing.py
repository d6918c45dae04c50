"""Stairs and bars: footholds that lead up to an obstacle and over it, and a swing that clears it.

The lane is the straight line along which the obstacles lie. `x` is along it, from the first riser or from the
bar, in m. Of the two feet over a bar, the first leads and the second trails: `lead` and `trail` are the
heights that the swing foot must clear in each role, or 0. On stairs a foot does both: it trails over one
edge, and leads over the next.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import ZERO, Vector, assign, clamp, lerp, scale, smoothstep
from ipgym.envs.tasks.skills.state import Errand

from ...common.model import ankle_position, side_sign, sole_position
from ..footholds.controller import track_footholds
from ..ground import estimate_ground_height, keep_fixed_in_world
from ..stance import set_stance_leg_targets
from ..swing import avoid_stance_leg, set_swing_leg_targets, solve_swing_ik, swing_trajectory

LEVEL, STAIRS, BAR = range(3)

_LOOKAHEAD = 1.4  # leg lengths before an obstacle at which footholds begin
_TOLERANCE = 0.12  # leg lengths by which a foot may fall short of its place, and still count as there
_DUCK_FROM, _DUCK_UNTIL = 1.9, -0.25  # leg lengths before a high bar
_NO_STOOP, _FULL_STOOP = 2.02, 1.55  # leg lengths: the heights of a bar that need no stoop, and a full one
_DUCK_ANGLES = (0.5, 0.5, 0.6)  # at a full stoop: the lean, the knees' bend and the waist's pitch, in rad


@kernel
def stoop_to_duck(model: Record, obs: Record) -> Vector:
    """The lean, knee bend and waist pitch with which to pass under a near, high bar, in rad."""
    for k in (0, 2):
        distance, height = obs.bars[k] / model.leg_length, obs.bars[k + 1] / model.leg_length
        if height > 1 and _DUCK_UNTIL < distance < _DUCK_FROM:
            depth = clamp((_NO_STOOP - height) / (_NO_STOOP - _FULL_STOOP), 0.0, 1.0)
            return scale(_DUCK_ANGLES, math.sqrt(depth))
    return ZERO


@kernel
def obstacle_ahead(model: Record, obs: Record) -> int:
    """STAIRS or BAR, from shortly before that obstacle until both feet are well past it, or else LEVEL."""
    lookahead = _LOOKAHEAD * model.leg_length
    if not obs.errand[Errand.CROSS.value] or abs(obs.lane[1]) > 0.6:
        return LEVEL
    first, _, tread, count = obs.stairs
    if count and -(count + 0.5) * tread < first < lookahead:
        return STAIRS
    distance, height = _low_bar(model, obs)
    return BAR if height and distance < lookahead else LEVEL


@kernel
def _low_bar(model: Record, obs: Record) -> tuple[float, float]:
    """The distance and the height of the next bar to step over, in m, or zeros if there is none."""
    for k in (0, 2):
        if 0 < obs.bars[k + 1] < model.leg_length and obs.bars[k] > -0.6 * model.leg_length:
            return float(obs.bars[k]), float(obs.bars[k + 1])
    return 0.0, 0.0


@kernel
def control_legs_at_obstacle(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Set both legs' PD targets, as `control_legs` does, in a step up to an obstacle or over it."""
    durations = _plan_footholds(model, obs, memory, params)
    lead, trail = memory.heights[0], memory.heights[1]
    memory.plan.duration = durations[0]
    memory.plan.lean += params.lead_lean * lead + params.trail_lean * trail
    memory.plan.side_lean += params.lead_roll * lead + params.trail_roll * trail
    memory.plan.heel_rise += params.lead_heel * lead
    memory.plan.knees[0] += params.trail_landing_knee * trail
    memory.plan.knees[1] += params.trail_mid_knee * trail
    model.com_offset[0] = -params.lead_pivot * lead - params.trail_pivot * trail

    landing, yaw, virtual_force = track_footholds(model, obs, memory, params, memory.footholds, durations[1:])
    estimate_ground_height(model, obs, memory)
    if lead or trail:
        ankle, pitch, extra_yaw = _trajectory_over(model, obs, memory, params, landing)
        yaw += extra_yaw
    else:
        ankle, pitch = swing_trajectory(model, obs, memory, params, landing)
    solve_swing_ik(model, memory, ankle, pitch, yaw)
    set_swing_leg_targets(model, obs, memory, params)
    set_stance_leg_targets(model, obs, memory, params, virtual_force)


@kernel
def _plan_footholds(model: Record, obs: Record, memory: Record, params: Record) -> tuple[float, ...]:
    """Plan three footholds into `memory`, and return the durations of this step and the next three, in s.

    The footholds also steer back to the lane's middle.
    """
    # How far along the lane the obstacle is.
    edge = float(obs.stairs[0]) if memory.obstacle == STAIRS else _low_bar(model, obs)[0]
    offset, yaw = obs.lane
    to_lane, from_lane = (math.cos(yaw), -math.sin(yaw)), (math.cos(yaw), math.sin(yaw))
    x, y, _ = to_heading_frame(to_lane, sole_position(model, 1 - memory.swing))
    x, side = x - edge, side_sign(memory.swing)
    behind = x - params.stride if memory.obstacle == STAIRS else memory.last_stance_x
    durations = [0.0] * 4
    for k in range(4):
        ahead = _next_foothold_x(model, obs, memory, params, x)
        lead = _height_between(model, obs, memory, x, ahead)
        trail = _height_between(model, obs, memory, behind, x)
        durations[k] = params.step_time + params.lead_time * lead + params.trail_time * trail
        if k == 0:
            assign(memory.heights, (lead, trail))
            memory.stance_x = x
        y += side * params.width - clamp(0.15 * (offset + y + side * params.width / 2), -0.03, 0.03)
        if k < 3:
            forward, left, _ = to_heading_frame(from_lane, (ahead + edge, y, 0.0))
            assign(memory.footholds[3 * k : 3 * k + 3], (forward, left, -yaw))
        behind, x, side = x, ahead, -side
    return durations[0], durations[1], durations[2], durations[3]


@kernel
def _next_foothold_x(model: Record, obs: Record, memory: Record, params: Record, x: float) -> float:
    """The foothold after one at `x`: even steps up to the last before the edge, and then over it."""
    gap = -params.before - x
    if gap > _TOLERANCE * model.leg_length:
        return x + gap / max(round(gap / params.stride), 1)
    if x < 0:
        return params.beyond
    _, _, tread, count = obs.stairs
    if memory.obstacle == STAIRS and x < (count - 1) * tread:
        return (math.floor(x / tread) + 1) * tread + params.beyond
    return x + (params.onward if x < 1.5 * params.beyond and memory.obstacle == BAR else params.stride)


@kernel
def _height_between(model: Record, obs: Record, memory: Record, start: float, end: float) -> float:
    """The height of the bar or the riser between two places along the lane, in m, or 0."""
    if memory.obstacle == BAR:
        return _low_bar(model, obs)[1] if start < 0 <= end else 0.0
    _, rise, tread, count = obs.stairs
    return float(rise) if end > 0 and start < (count - 1) * tread else 0.0


@kernel
def _trajectory_over(
    model: Record, obs: Record, memory: Record, params: Record, landing: Vector
) -> tuple[Vector, float, float]:
    """The swing ankle's position, the foot's pitch and its extra yaw, on the way over an obstacle.

    The foot goes up, across and down, and each of those parts overlaps the next.
    """
    lead, trail, side = memory.heights[0], memory.heights[1], side_sign(memory.swing)
    is_leading = lead > 0
    start = params.trail_start if trail else params.lead_start
    end = params.lead_end if is_leading else params.trail_end
    landing_height = lead if memory.obstacle == STAIRS else 0.0
    top = lead + params.lead_margin if is_leading else trail * (memory.obstacle == BAR) + params.trail_margin
    rising = _ramp(memory.phase, 0.0, params.trail_risen if trail else params.lead_risen)
    sinking = _ramp(memory.phase, params.lead_sinking if is_leading else params.trail_sinking, 1.0)
    arch = rising * (1 - sinking)
    height = lerp(lerp(memory.swing_start[2], top, rising), landing_height - params.press, sinking)
    height -= params.late_press * max(memory.phase - 1, 0.0)

    keep_fixed_in_world(model, obs, memory.swing_start)
    travel = _ramp(memory.phase, start, end)
    back = memory.swing_start[0] - rising * (params.lead_kick * lead + params.trail_kick * trail)
    x, y = lerp(back, landing[0], travel), lerp(memory.swing_start[1], landing[1], travel)
    y = avoid_stance_leg(params, x, y, side)
    y += side * arch * (params.lead_flare * lead + params.trail_flare * trail)
    origin, chain = ankle_position(model, 1 - memory.swing), model.chain[memory.swing]
    z = memory.ground_height + chain.anchor[-1, 2] - chain.sole[2] + height

    start_pitch = params.trail_pitch if trail else params.lead_pitch
    pitch = lerp(start_pitch, params.lead_pitch if is_leading else 0.0, travel)
    pitch = lerp(lerp(memory.plan.foot_pitches[0], pitch, rising), memory.plan.foot_pitches[2], sinking)
    extra_yaw = side * arch * (params.lead_turn * lead + params.trail_turn * trail)
    return (origin[0] + x, origin[1] + y, z), pitch, extra_yaw


@kernel
def _ramp(phase: float, start: float, end: float) -> float:
    """A smooth step from 0 at the phase `start` to 1 at the phase `end`."""
    return smoothstep((phase - start) / max(end - start, 1e-3))
