"""Carries out the protocol inside a world: gives the pushes, and judges each trial."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import assign, ground_distance, vector
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.evaluation.gait_metrics import GAIT_TOTALS, GaitMetrics, gait_between
from ipgym.evaluation.protocols.push import TOLERANCE, WATCH, WINDOW, PushProtocol, push_time
from ipgym.evaluation.trials import Outcome, Plan, Trial
from ipgym.simulation.pushes import TASK_SLOT, schedule

_SMOOTHING = 1.0  # seconds over which the velocity is averaged to tell when it has recovered
_LONGEST_STRIDE = 2.0  # seconds: a body that has not landed its first foot for longer has no gait phase
_INSTANT = 1e-6

Watcher = Callable[[RobotSimulation], None]

TRIAL_STATE = np.dtype(
    [
        ("impulse", float),
        ("direction", float),
        ("due", float),  # when the first push is due
        ("outcome", np.int64),
        ("given", np.int64),  # how many pushes have been scheduled
        ("first_push", float),
        ("last_push", float),
        ("gait_phase", float),
        ("left_landings", float, 2),  # the times of the last two
        ("last_astray", float),  # when the smoothed velocity was last off the command
        ("steps_astray", float),
        ("window_start", GAIT_TOTALS),
        ("at_first_push", GAIT_TOTALS),
        ("at_last_push", GAIT_TOTALS),
        ("last_window_start", GAIT_TOTALS),
    ],
    align=True,
)


class TrialJudge:
    """Row i of the world runs plan i. Make one right after the reset, and call `judge` after every step."""

    def __init__(
        self, sim: RobotSimulation, protocol: PushProtocol, plans: Sequence[Plan], watch: Watcher
    ) -> None:
        """`watch` is called now, and after each judgement."""
        self._sim, self._plans, self._watch = sim, plans, watch
        self._rules = _rules(sim, protocol, self._meet_body(protocol))
        self._recent = np.zeros((sim.num_envs, max(round(_SMOOTHING / sim.dt), 2)), GAIT_TOTALS)
        self._errors: dict[int, str] = {}
        self._books = books = np.zeros(len(plans), TRIAL_STATE)
        books["impulse"] = [plan.impulse for plan in plans]
        books["direction"] = np.radians([plan.direction for plan in plans])
        books["due"] = books["first_push"] = [push_time(plan.seed) for plan in plans]
        books["gait_phase"], books["left_landings"] = math.nan, -math.inf
        self.running = np.arange(sim.num_envs) < len(plans)
        watch(sim)

    def _meet_body(self, protocol: PushProtocol) -> dict[str, Any]:
        """Set up what depends on the kind of world, and return where it is pushed."""
        sim, robot = self._sim, self._sim.robot
        self._metrics: Any = GaitMetrics(sim)
        self._weights = sim.states["mass_factor"] * robot.mass * robot.gravity
        part = robot.model.body(_pushed_part(robot, protocol.at)).id
        return {"trunk": part, "feet": sim.constants["foot"], "arm": push_arm(robot, protocol.at)}

    def judge(self) -> None:
        self._judge_rows(self.running)
        self._watch(self._sim)

    def _judge_rows(self, env_mask: Array) -> None:
        sim, metrics = self._sim, self._metrics
        metrics.add(env_mask)
        _judge(
            sim.states,
            sim.pushes,
            metrics.totals,
            self._recent,
            self._books,
            self._rules,
            env_mask,
            self.running,
        )

    def disqualify(self, row: int, error: str) -> None:
        self._books["outcome"][row], self._errors[row] = Outcome.POLICY_ERROR, error
        self.running[row] = False

    def trials(self) -> list[Trial]:
        """Those that have ended."""
        books = self._books
        gait = gait_between(books["window_start"].copy(), books["at_first_push"].copy())
        speed = np.linalg.norm(gait.velocity, axis=1)
        trials = []
        for row in np.flatnonzero(books["outcome"]).tolist():
            book, outcome = books[row], Outcome(books["outcome"][row])
            is_measured, is_recovered = book["at_first_push"]["time"] > 0, outcome is Outcome.RECOVERED
            travels = is_measured and self._rules["speed"] != 0 and speed[row] > TOLERANCE
            cost = gait.power[row] / (self._weights[row] * max(speed[row], TOLERANCE))
            trials.append(
                Trial(
                    **self._plans[row]._asdict(),
                    push_time=round(float(book["first_push"]), 4),
                    outcome=outcome,
                    end_time=round(float(self._sim.states["time"][row]), 4),
                    gait_phase=_figure(book["gait_phase"], math.isfinite(book["gait_phase"])),
                    speed_error=_figure(gait.speed_error[row], is_measured),
                    step_rate=_figure(gait.step_rate[row], is_measured),
                    cost_of_transport=_figure(cost, travels),
                    steps_to_recover=_figure(book["steps_astray"], is_recovered),
                    time_to_recover=_figure(max(book["last_astray"] - book["last_push"], 0), is_recovered),
                    error=self._errors.get(row, ""),
                )
            )
        return trials


def _figure(value: float, is_known: bool) -> float | None:
    return round(float(value), 4) if is_known else None


def _rules(sim: RobotSimulation, protocol: PushProtocol, places: dict[str, Any]) -> Record:
    return record(
        speed=protocol.speed,
        duration=protocol.duration,
        pushes=protocol.pushes,
        phase=math.nan if protocol.phase is None else protocol.phase,
        is_trip=protocol.at == "swing_foot",
        **places,
        period=sim.dt,
    )


def _pushed_part(robot: Robot, place: str) -> str:
    return robot.trunk if place == "pelvis" else robot.torso


def push_arm(robot: Robot, place: str) -> Array:
    """From the centre of mass of the part that is pushed to the place on it."""
    model, sole = robot.model, robot.soles[0]
    if place == "swing_foot":  # A point foot is on the shank.
        return np.zeros(3) if robot.legs[0].ankle else sole.centre - model.body(sole.body).ipos
    if place == "trunk":
        return np.zeros(3)
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, place) < 0:
        raise InputError(f"this robot has no geom named {place}: push it at the trunk or the swing_foot")
    data = robot.posed(robot.nominal_pose)
    return (data.geom(place).xpos - data.body(_pushed_part(robot, place)).xipos).round(9)


@kernel
def _judge(
    states: Array,
    pushes: Array,
    totals: Array,
    recent: Array,
    books: Array,
    rules: Record,
    env_mask: Array,
    running: Array,
) -> None:
    for i in range(len(books)):
        if not env_mask[i]:
            continue
        state, book = states[i], books[i]
        _keep_book(state, totals[i], recent[i], book, rules)
        book.outcome = _outcome(state, totals[i], book, rules)
        running[i] = book.outcome == Outcome.RUNNING.value
        if running[i] and _is_push_due(state, book, rules):
            _give_push(state, pushes[i, TASK_SLOT], book, rules)


@kernel
def _keep_book(state: Record, total: Record, recent: Array, book: Record, rules: Record) -> None:
    if state.touchdown[0]:
        assign(book.left_landings, (book.left_landings[1], state.time))
    if state.time < book.due - WINDOW + _INSTANT:
        book.window_start = total
    if book.given == 0 and _is_push_due(state, book, rules):
        book.at_first_push = total
    if state.time < book.last_push + _INSTANT or _is_push_due(state, book, rules):
        book.at_last_push, book.steps_astray = total, 0.0
    if state.time < book.last_push + WATCH - WINDOW + _INSTANT:
        book.last_window_start = total

    # A mean over the last second describes the moment half a second ago.
    slot = round(state.time / rules.period) % len(recent)
    middle = recent[(slot + len(recent) // 2) % len(recent)]
    if book.given and _speed_error(recent[slot], total) > TOLERANCE:
        book.last_astray = middle.time
        book.steps_astray = max(middle.landings - book.at_last_push.landings, 0.0)
    recent[slot] = total


@kernel
def _outcome(state: Record, total: Record, book: Record, rules: Record) -> int:
    if state.diverged:
        return Outcome.DIVERGED.value
    if state.fallen:
        return (
            Outcome.FELL.value if book.given and state.time > book.first_push else Outcome.FELL_BEFORE.value
        )
    if (
        book.given == 0
        and _is_push_due(state, book, rules)
        and _speed_error(book.window_start, total) > TOLERANCE
    ):
        return Outcome.OFF_SPEED_BEFORE.value
    if book.given < rules.pushes or state.time < book.last_push + WATCH - _INSTANT:
        return Outcome.RUNNING.value
    is_on_speed = _speed_error(book.last_window_start, total) <= TOLERANCE
    return Outcome.RECOVERED.value if is_on_speed else Outcome.OFF_SPEED.value


@kernel
def _speed_error(start: Record, end: Record) -> float:
    """How far the mean velocity between two tallies is from the mean command."""
    travel = (end.travel[0] - start.travel[0], end.travel[1] - start.travel[1])
    commanded = (end.commanded[0] - start.commanded[0], end.commanded[1] - start.commanded[1])
    return ground_distance(travel, commanded) / (end.time - start.time)


@kernel
def _is_push_due(state: Record, book: Record, rules: Record) -> bool:
    """Whether the next push is due within the coming action."""
    return book.given < rules.pushes and state.time + rules.period > book.due + book.given * WATCH + _INSTANT


@kernel
def _give_push(state: Record, push: Record, book: Record, rules: Record) -> None:
    start = book.due + book.given * WATCH
    stride, since = book.left_landings[1] - book.left_landings[0], start - book.left_landings[1]
    phase = min(since / stride, 0.999) if stride < _LONGEST_STRIDE and since < _LONGEST_STRIDE else math.nan
    if math.isfinite(rules.phase + phase):
        start += (rules.phase - phase) % 1.0 * stride
        phase = rules.phase

    part = rules.feet[_swing_foot(state, rules.phase)] if rules.is_trip else rules.trunk
    schedule(push, part, start, rules.duration, book.impulse, book.direction)
    assign(push.arm, vector(rules.arm))
    if book.given == 0:
        book.first_push, book.gait_phase = start, phase
    book.given += 1
    book.last_push = start


@kernel
def _swing_foot(state: Record, phase: float) -> int:
    """The foot, or the front foot, that swings now or, for a push that waits, at its phase."""
    if not math.isnan(phase):
        return 1 if phase % 1.0 < 0.5 else 0
    if len(state.foot_ground) == 2:
        return 1 - state.stance_foot
    return (
        0
        if state.foot_position[0, 2] - state.foot_ground[0] > state.foot_position[1, 2] - state.foot_ground[1]
        else 1
    )
