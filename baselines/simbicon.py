"""SIMBICON (Yin, Loken and van de Panne, 2007): a state machine of poses, with balance feedback.

Each step has two states. "Lift" ends on a timer, and "strike" when the swing foot lands.
`docs/baselines.md` says where this departs from the paper.
"""

from typing import Any

import numpy as np

from ipgym.baselines.figure import (
    NEEDS,
    ankle_of,
    footing,
    has_landed,
    hip_torque,
    hold_trunk,
    new_figure,
    outward,
    read_pose,
    start_goal,
    steer,
    trim_speed,
    turn_goal,
    knee_angle,
)
from ipgym.baselines.shared_parameters import SHARED
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.rotations import from_angles, quaternion, to_angles
from ipgym.core.vectors import Vector, clamp, dot, mix, put, scale, subtract, vector
from ipgym.kinematics.inverse import orient
from ipgym.policies.parameters import Parameter
from ipgym.policies.scripted import Scripted

_LONGEST_STRIKE = 1.5  # time scales: a foot that has not landed by then is taken to be down


class Simbicon(Scripted):
    name = "simbicon"
    needs = NEEDS
    speed_range = (-0.3, 1.1)
    can_stand = False
    memory_type = np.dtype([("swing", np.int64), ("time", float), ("trim", float, 2)], align=True)
    table = SHARED | {
        "lift_time": Parameter(0.15, 0.45, "s", "how long the first state lasts"),
        "blend_time": Parameter(0.02, 0.2, "s", "how gently one state's pose gives way to the next"),
        "lift_hip": Parameter(0.0, 0.9, "rad", "the swing thigh's angle from the vertical"),
        "lift_knee": Parameter(0.5, 1.6, "rad", "swing knee"),
        "lift_ankle": Parameter(-0.2, 0.6, "rad", "swing ankle, toes up"),
        "lift_stance_knee": Parameter(0.0, 0.45, "rad", "stance knee"),
        "lift_cd": Parameter(0.0, 2.0, "rad/m", "swing hip, on the mass's lead over the stance ankle"),
        "lift_cv": Parameter(0.0, 0.7, "rad s/m", "swing hip, on its forward speed"),
        "strike_hip": Parameter(-0.5, 0.4, "rad", "the same in the second state"),
        "strike_knee": Parameter(0.0, 0.5, "rad", "swing knee"),
        "strike_ankle": Parameter(-0.2, 0.4, "rad", "swing ankle"),
        "strike_stance_knee": Parameter(0.0, 0.6, "rad", "stance knee"),
        "strike_cd": Parameter(0.0, 2.0, "rad/m", "swing hip, on position"),
        "strike_cv": Parameter(0.0, 0.7, "rad s/m", "swing hip, on speed"),
        "lift_width": Parameter(-0.2, 0.25, "rad", "the swing thigh's outward angle"),
        "strike_width": Parameter(-0.2, 0.25, "rad", "the same in the second state"),
        "lateral_cd": Parameter(0.0, 2.0, "rad/m", "swing hip, on the mass's sideways offset"),
        "lateral_cv": Parameter(0.0, 0.7, "rad s/m", "swing hip, on its sideways speed"),
        "most_inward": Parameter(-0.1, 0.5, "rad", "how far the swing thigh may cross inward"),
        "most_outward": Parameter(0.3, 0.9, "rad", "how far it may swing out"),
        "most_forward": Parameter(0.5, 1.4, "rad", "how far forward"),
        "most_backward": Parameter(0.1, 0.8, "rad", "how far back"),
        "command_gain": Parameter(0.0, 0.6, "rad s/m", "how much the forward command shortens the step"),
        "lateral_command_gain": Parameter(0.0, 0.6, "rad s/m", "the same sideways"),
        "stance_ankle": Parameter(-0.2, 0.35, "rad", "stance ankle"),
        "ankle_cd": Parameter(-1.2, 1.2, "rad/m", "stance ankle, on position: toes up as the mass passes"),
        "ankle_cv": Parameter(0.0, 0.8, "rad s/m", "stance ankle, on the speed error"),
        "lateral_ankle_cv": Parameter(0.0, 0.8, "rad s/m", "the same sideways"),
        "most_ankle": Parameter(0.1, 0.7, "rad", "the bound on the ankle's feedback"),
        "most_lateral_ankle": Parameter(0.02, 0.4, "rad", "the same sideways"),
        "lean": Parameter(-0.05, 0.15, "rad", "the trunk's forward lean"),
        "lean_cv": Parameter(-0.3, 0.3, "rad s/m", "more lean for each m/s too fast"),
        "side_lean": Parameter(-0.05, 0.15, "rad", "the trunk's lean over the stance leg"),
        "knee_cv": Parameter(0.0, 0.6, "rad s/m", "more bend in the stance knee for each m/s of error"),
    }

    def __init__(self, env: Any, parameters: Any = None) -> None:
        super().__init__(env, parameters)
        self._figure = new_figure(self.robot, self.period)

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._figure, seen, memory, tuning, targets)


@kernel
def _control(figure: Record, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    for i in range(len(seen)):
        p = tuning[i % len(tuning)]
        read_pose(figure, seen[i])
        _advance_state(figure, seen[i], memory[i], p)
        trim_speed(memory[i].trim, seen[i], p, figure.period)
        _swing_leg(figure, seen[i], memory[i], p)
        _stance_hip(figure, seen[i], memory[i], p)
        _stance_knee_and_ankle(figure, seen[i], memory[i], p)
        put(targets[i], figure.target)


@kernel
def _advance_state(figure: Record, seen: Record, m: Record, p: Record) -> None:
    m.time += figure.period
    overdue = m.time > p.lift_time + _LONGEST_STRIKE * figure.time_scale
    if m.time > p.lift_time and (has_landed(seen, m.swing) or overdue):
        m.swing, m.time = 1 - m.swing, 0.0


@kernel
def _strike_share(figure: Record, m: Record, p: Record) -> float:
    """0 in the first state and 1 in the second, after a short blend."""
    return clamp((m.time + figure.period - p.lift_time) / p.blend_time, 0.0, 1.0)


@kernel
def _lead(figure: Record, m: Record) -> Vector:
    """The paper's d: from the stance ankle to the centre of mass."""
    return subtract(vector(figure.com), ankle_of(figure, 1 - m.swing))


@kernel
def _thigh_angles(figure: Record, seen: Record, m: Record, p: Record) -> tuple[float, float]:
    """The swing thigh's forward and leftward angles in the world: the state's own, plus cd d + cv v."""
    strike, side = _strike_share(figure, m, p), outward(m.swing)
    d, v = _lead(figure, m), seen.com_velocity
    forward = (
        mix(p.lift_hip, p.strike_hip, strike)
        + mix(p.lift_cd, p.strike_cd, strike) * d[0]
        + mix(p.lift_cv, p.strike_cv, strike) * v[0]
        - p.command_gain * (seen.command[0] + m.trim[0])
    )
    leftward = (
        side * mix(p.lift_width, p.strike_width, strike)
        + p.lateral_cd * d[1]
        + p.lateral_cv * v[1]
        - p.lateral_command_gain * (seen.command[1] + m.trim[1])
    )
    return (
        clamp(forward, -p.most_backward, p.most_forward),
        side * clamp(side * leftward, -p.most_inward, p.most_outward),
    )


@kernel
def _swing_leg(figure: Record, seen: Record, m: Record, p: Record) -> None:
    leg, strike = m.swing, _strike_share(figure, m, p)
    chain, pose, goal = figure.chain[leg], figure.pose[leg], start_goal(figure, leg)

    forward, leftward = _thigh_angles(figure, seen, m, p)
    orient(chain, goal, 0, chain.knee, from_angles(leftward, -forward, turn_goal(seen)))
    goal.angles[chain.knee] = knee_angle(chain, mix(p.lift_knee, p.strike_knee, strike))
    _point_foot(chain, goal, mix(p.lift_ankle, p.strike_ankle, strike), -leftward)

    lifted = min((m.time + figure.period) / p.blend_time, 1.0)
    for k in range(len(goal.angles)):
        steer(figure, leg, k, mix(pose.angles[k], goal.angles[k], lifted), 0.0, 0.0)


@kernel
def _stance_hip(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The stance hip gives the trunk its virtual torque, and undoes what the swing hip does to it."""
    leg = 1 - m.swing
    lean = clamp(p.lean + p.lean_cv * (seen.com_velocity[0] - seen.command[0]), -0.4, 0.4)
    attitude = from_angles(p.side_lean * outward(m.swing), lean, turn_goal(seen))
    reaction = scale(hip_torque(figure, seen, m.swing), p.swing_reaction * footing(seen, leg))
    hold_trunk(figure, seen, p, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(figure: Record, seen: Record, m: Record, p: Record) -> None:
    leg, strike = 1 - m.swing, _strike_share(figure, m, p)
    chain, goal = figure.chain[leg], start_goal(figure, leg)
    fast, drift = seen.com_velocity[0] - seen.command[0], seen.com_velocity[1] - seen.command[1]

    bend = mix(p.lift_stance_knee, p.strike_stance_knee, strike) + p.knee_cv * max(abs(fast), abs(drift))
    goal.angles[chain.knee] = knee_angle(chain, bend)
    brake = clamp(p.ankle_cv * fast, -p.most_ankle, p.most_ankle)
    side_brake = clamp(p.lateral_ankle_cv * drift, -p.most_lateral_ankle, p.most_lateral_ankle)
    shank_roll = to_angles(quaternion(goal.rotation[chain.knee]))[0]
    _point_foot(
        chain, goal, p.stance_ankle + p.ankle_cd * _lead(figure, m)[0] - brake, -shank_roll - side_brake
    )
    for k in range(chain.knee, len(goal.angles)):
        steer(figure, leg, k, goal.angles[k], 0.0, 0.0)


@kernel
def _point_foot(chain: Record, goal: Record, toes_up: float, roll: float) -> None:
    """Set the ankle's angles, which are relative to the shank."""
    for k in range(chain.knee + 1, len(goal.angles)):
        goal.angles[k] = dot((roll, -toes_up, 0.0), vector(chain.axis[k]))
