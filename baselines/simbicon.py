"""SIMBICON (Yin, Loken and van de Panne, 2007): a state machine of poses, with balance feedback.

Each step has two states. "Lift" ends on a timer, and "strike" when the swing foot lands.
`docs/baselines.md` says where this departs from the paper.
"""

import math
from typing import Any

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.rotations import from_angles, quaternion, to_angles
from ipgym.core.vectors import Vector, clamp, dot, mix, put, scale, subtract, vector
from ipgym.kinematics.inverse import orient
from ipgym.policies.scripted import Scripted

from .figure import (
    NEEDS,
    ankle_of,
    follow_command,
    footing,
    has_landed,
    hip_torque,
    hold_trunk,
    knee_angle,
    new_figure,
    outward,
    read_pose,
    sideways_aim,
    start_goal,
    steer,
    turn_goal,
)
from .simbicon_parameters import TABLE

_LONGEST_STRIKE = 1.5  # time scales: a foot that has not landed by then is taken to be down


class Simbicon(Scripted):
    name = "simbicon"
    needs = NEEDS
    speed_range = (-0.5, 1.0)
    can_stand = False
    memory_type = np.dtype(
        [("swing", np.int64), ("time", float), ("speed", float, 2), ("trim", float, 2)], align=True
    )
    table = TABLE

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        self._figure = box(new_figure(self.robot, self.period, self.speed_range))

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._figure, seen, memory, tuning, targets)


@kernel
def _control(boxed: Boxed, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    figure = boxed[()]
    for i in range(len(seen)):
        p = tuning[i % len(tuning)]
        read_pose(figure, seen[i])
        follow_command(figure, seen[i], memory[i], p)
        _advance_state(figure, seen[i], memory[i], p)
        _swing_leg(figure, seen[i], memory[i], p)
        _stance_hip(figure, seen[i], memory[i], p)
        _stance_knee_and_ankle(figure, seen[i], memory[i], p)
        put(targets[i], figure.target)


@kernel
def _advance_state(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The timer runs faster while the speed is far from the command, or the stance leg is in the way."""
    error = math.hypot(seen.com_velocity[0] - m.speed[0], seen.com_velocity[1] - m.speed[1])
    blocked = _least_outward(figure, m, p) - outward(m.swing) * _thigh_angles(figure, seen, m, p)[1]
    hurry = p.hurry * max(error - p.calm_speed, 0.0) + p.blocked_hurry * max(blocked - p.calm_blocked, 0.0)
    m.time += figure.period * min(1 + hurry, p.most_hurry)
    overdue = m.time > p.lift_time + _LONGEST_STRIKE * figure.time_scale
    if m.time > p.lift_time and (has_landed(seen, m.swing) or overdue):
        m.swing, m.time = 1 - m.swing, 0.0


@kernel
def _strike_share(figure: Record, m: Record, p: Record) -> float:
    """0 in the first state and 1 in the second, after a short blend."""
    return clamp((m.time + figure.period - p.lift_time) / p.strike_blend, 0.0, 1.0)


@kernel
def _lead(figure: Record, m: Record) -> Vector:
    """The paper's d: from the stance ankle to the centre of mass."""
    return subtract(vector(figure.com), ankle_of(figure, 1 - m.swing))


@kernel
def _thigh_angles(figure: Record, seen: Record, m: Record, p: Record) -> tuple[float, float]:
    """The swing thigh's forward and leftward angles in the world: the state's own, plus cd d + cv v.

    Here v is the velocity less the command, and the state's angles grow with the command.
    """
    strike, side, d = _strike_share(figure, m, p), outward(m.swing), _lead(figure, m)
    v = (seen.com_velocity[0] - m.speed[0] - m.trim[0], seen.com_velocity[1] - sideways_aim(seen, m, p))
    forward = (
        mix(p.lift_hip, p.strike_hip, strike)
        + mix(p.lift_stride, p.strike_stride, strike) * max(m.speed[0], 0.0)
        - p.fast_stride * max(m.speed[0] - p.fast_speed, 0.0)
        + p.backward_stride * min(m.speed[0], 0.0)
        + mix(p.lift_cd, p.strike_cd, strike) * d[0]
        + mix(p.lift_cv, p.strike_cv, strike) * v[0]
    )
    leftward = (
        side * (mix(p.lift_width, p.strike_width, strike) - p.narrowing * abs(m.speed[0]))
        + p.lateral_stride * m.speed[1]
        + p.lateral_cd * d[1]
        + mix(p.lift_lateral_cv, p.strike_lateral_cv, strike) * v[1]
    )
    return forward, leftward


@kernel
def _least_outward(figure: Record, m: Record, p: Record) -> float:
    """The swing thigh's smallest outward angle: nearly parallel to the stance leg, so that the feet pass."""
    stance = subtract(ankle_of(figure, 1 - m.swing), vector(figure.pose[1 - m.swing].anchor[0]))
    parallel = outward(m.swing) * math.atan2(stance[1], -stance[2])
    return parallel - mix(p.lift_inward, p.strike_inward, _strike_share(figure, m, p))


@kernel
def _swing_leg(figure: Record, seen: Record, m: Record, p: Record) -> None:
    leg, strike = m.swing, _strike_share(figure, m, p)
    chain, pose, goal = figure.chain[leg], figure.pose[leg], start_goal(figure, leg)

    forward, leftward = _thigh_angles(figure, seen, m, p)
    forward = clamp(forward, -p.most_backward, p.most_forward)
    leftward = outward(leg) * clamp(outward(leg) * leftward, _least_outward(figure, m, p), p.most_outward)
    orient(chain, goal, 0, chain.knee, from_angles(leftward, -forward, turn_goal(seen)))
    opened = clamp((m.time + figure.period - p.lift_time + p.knee_lead) / p.knee_blend, 0.0, 1.0)
    goal.angles[chain.knee] = knee_angle(chain, mix(p.lift_knee, p.strike_knee, opened))
    _point_foot(chain, goal, mix(p.lift_ankle, p.strike_ankle, strike), -leftward)

    lifted = min((m.time + figure.period) / p.lift_blend, 1.0)
    for k in range(len(goal.angles)):
        steer(figure, leg, k, mix(pose.angles[k], goal.angles[k], lifted), 0.0, 0.0)


@kernel
def _stance_hip(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The stance hip gives the trunk its virtual torque, and undoes what the swing hip does to it."""
    leg = 1 - m.swing
    lean = clamp(
        p.lean + p.lean_speed * m.speed[0] + p.lean_cv * (seen.com_velocity[0] - m.speed[0]), -0.4, 0.4
    )
    attitude = from_angles(p.side_lean * outward(m.swing), lean, turn_goal(seen))
    reaction = scale(hip_torque(figure, seen, m.swing), p.swing_reaction * footing(seen, leg))
    hold_trunk(figure, seen, p, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(figure: Record, seen: Record, m: Record, p: Record) -> None:
    leg, strike = 1 - m.swing, _strike_share(figure, m, p)
    chain, goal = figure.chain[leg], start_goal(figure, leg)
    fast, drift = seen.com_velocity[0] - m.speed[0], seen.com_velocity[1] - m.speed[1]

    bend = mix(p.lift_stance_knee, p.strike_stance_knee, strike) + p.knee_cv * max(abs(fast), abs(drift))
    goal.angles[chain.knee] = knee_angle(chain, bend)
    brake = clamp(p.ankle_cv * fast, -p.most_ankle, p.most_ankle)
    side_brake = clamp(p.lateral_ankle_cv * drift, -p.most_lateral_ankle, p.most_lateral_ankle)
    toes_up = p.stance_ankle + p.ankle_cd * _lead(figure, m)[0] - strike * p.push_off * max(m.speed[0], 0.0)
    shank_roll = to_angles(quaternion(goal.rotation[chain.knee]))[0]
    _point_foot(chain, goal, toes_up - brake, -shank_roll - side_brake)
    for k in range(chain.knee, len(goal.angles)):
        steer(figure, leg, k, goal.angles[k], 0.0, 0.0)


@kernel
def _point_foot(chain: Record, goal: Record, toes_up: float, roll: float) -> None:
    """Set the ankle's angles, which are relative to the shank."""
    for k in range(chain.knee + 1, len(goal.angles)):
        goal.angles[k] = dot((roll, -toes_up, 0.0), vector(chain.axis[k]))
