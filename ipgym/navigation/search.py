"""Best-first search over steps, along the coarse path. Every plan ends where the walker can stay."""

import heapq
from typing import NamedTuple

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, layout
from ipgym.navigation.actions import MOVING, RESTING, slow_down, stop, take, top_speed
from ipgym.navigation.collision import Others, enclose, file_others, hits_others, is_free
from ipgym.navigation.ground import crosses
from ipgym.navigation.step import FOREVER, STEP, bearing, choose_headings, clip, energy, length, wait

_NODE = layout(
    [
        ("cost", np.float64, ()),
        ("estimate", np.float64, ()),
        ("parent", np.int64, ()),
        ("waypoint", np.int64, ()),
    ]
)
_BRANCHES = max(len(MOVING), len(RESTING))
_ENDING = 64  # steps at most in coming to a stop


class Task(NamedTuple):
    route: Array
    """The points to pass, the last of which is the goal."""
    radius: float
    """How near the goal it must stop."""
    leaves: bool
    """It vanishes there."""
    room: float
    """What it keeps from other walkers where its plan ends."""
    greed: float
    """The heuristic's weight."""


class Outcome(NamedTuple):
    steps: Array
    """They end with a wait for ever, unless it leaves. There are none if no safe plan was found."""
    arrives: bool
    generated: int
    expanded: int


@kernel
def search(roots: Array, boxed: Boxed, task: Task, boxes: Array, traffic: Array) -> Outcome:
    """Plan on from the end of any one of `roots`, with which the plan then begins.

    `traffic` is other walkers' steps. A step is tested for collisions only once it leads the frontier.
    """
    walker, route, others = boxed[()], task.route, file_others(traffic, roots[0].end)
    size = len(roots) + walker.max_nodes * _BRANCHES
    steps, nodes = np.empty(size + _ENDING, STEP), np.empty(size, _NODE)
    visited = np.zeros(8 * walker.max_nodes + 1, np.int64)
    onward, moving = _onward(route), MOVING[: len(MOVING) - 1 + _has_narrow_hole(boxes)]
    frontier, closed = [(0.0, 0)][:0], [(0.0, 0)][:0]
    for index in range(len(roots)):
        steps[index], node = roots[index], nodes[index]
        node.cost, node.parent, node.waypoint = 0.0, -1, 0
        node.estimate = _estimate(steps[index], walker, task, onward, 0)
        heapq.heappush(frontier, (task.greed * node.estimate, index))
    count, horizon = len(roots), roots[0].time + roots[0].duration + walker.horizon

    while frontier and len(closed) < walker.max_nodes:
        index = heapq.heappop(frontier)[1]
        step, node = steps[index], nodes[index]
        key = _key(step)
        is_root = node.parent < 0
        if visited[key % len(visited)] == key or not (is_root or is_free(step, walker, boxes, others)):
            continue
        visited[key % len(visited)] = key
        arrives = _has_arrived(step, task)
        is_last = step.time + step.duration >= horizon
        ending = _end(steps[size:], step, walker, task, boxes, others) if arrives or is_last else -1
        if ending >= 0:
            plan = _trace(steps, nodes, index, steps[size : size + ending], walker)
            return Outcome(plan, arrives, count, len(closed))
        heapq.heappush(closed, (node.estimate, index))
        if is_last:
            continue
        waypoint = next_waypoint(route, node.waypoint, step.end, boxes)
        for action in moving if step.speed > 0 else RESTING:
            if take(steps[count], step, walker, action, route[waypoint]):
                child = nodes[count]
                child.cost = node.cost + energy(steps[count], step, walker)
                child.estimate = _estimate(steps[count], walker, task, onward, waypoint)
                child.parent, child.waypoint = index, waypoint
                heapq.heappush(frontier, (child.cost + task.greed * child.estimate, count))
                count += 1

    expanded = len(closed)
    while closed:
        index = heapq.heappop(closed)[1]
        ending = _end(steps[size:], steps[index], walker, task, boxes, others)
        if ending >= 0:
            plan = _trace(steps, nodes, index, steps[size : size + ending], walker)
            return Outcome(plan, False, count, expanded)
    return Outcome(np.empty(0, STEP), False, count, expanded)


@kernel
def next_waypoint(route: Array, waypoint: int, point: complex, boxes: Array) -> int:
    """Skip a point of the route once the one after it is in sight."""
    while waypoint + 1 < len(route) and length(route[waypoint] - point) < 1.5:
        if length(route[waypoint] - point) > 0.15:
            ahead = route[waypoint + 1] - point
            ahead *= min(1.0, 3 / length(ahead))
            for box in boxes:
                if crosses(box, 0.9, point + ahead * 0.05, point + ahead):
                    return waypoint
        waypoint += 1
    return waypoint


@kernel
def _has_narrow_hole(boxes: Array) -> bool:
    narrow = 0
    for box in boxes:
        narrow += box.berth < 0
    return narrow > 0


@kernel
def _onward(route: Array) -> Array:
    """The length of the route from each of its points."""
    onward = np.zeros(len(route))
    for index in range(len(route) - 2, -1, -1):
        onward[index] = onward[index + 1] + length(route[index + 1] - route[index])
    return onward


@kernel
def _has_arrived(step: Record, task: Task) -> bool:
    return step.speed == 0 and length(task.route[-1] - step.end) <= task.radius


@kernel
def _estimate(step: Record, walker: Record, task: Task, onward: Array, waypoint: int) -> float:
    """The cost of the usual strides to the goal, and of turning that way and getting up to speed."""
    if _has_arrived(step, task):
        return 0.0
    speed, way = top_speed(walker, walker.step_time), task.route[waypoint] - step.end
    stride, time = speed * walker.step_time, walker.time_cost * walker.step_time
    usual = time + (speed * min(stride / walker.height, 1.0)) ** 2 / 2
    turning = abs(bearing(way, step.axis)) / (walker.max_turn + walker.max_toe_in) * min(length(way), 1.0)
    strides = max(length(way) + onward[waypoint] - task.radius / 2, 0.0) / stride
    lag = 0.5 * (1 - step.speed / speed) * clip(strides - 1, 0.0, 1.0)
    return usual * (strides + lag) + time * turning


@kernel
def _key(step: Record) -> int:
    """States that differ too little to expand both have the same key."""
    key = 2 * step.side + (step.speed > 0)
    turned, time = step.facing + step.turn, step.time + step.duration
    for value in (step.end.real / 0.08, step.end.imag / 0.08, step.course / 0.15, turned / 0.5, time / 0.9):
        key = key * 1_000_003 + int(np.floor(value))
    return key * 31 + int(length(step.foot - step.behind) / 0.15)


@kernel
def _end(ending: Array, last: Record, walker: Record, task: Task, boxes: Array, others: Others) -> int:
    """Fill `ending` with a stop, feet together if they can be, and a wait. Returns its length, or -1."""
    if task.leaves and _has_arrived(last, task):
        return 0
    count = 0
    while last.speed > 0:
        if not (slow_down(ending[count], last, walker) and is_free(ending[count], walker, boxes, others)):
            return -1
        last, count = ending[count], count + 1
    is_astride = length(last.foot - last.behind) > 1.1 * walker.step_width
    if (
        is_astride
        and stop(ending[count], last, walker, 0.0)
        and is_free(ending[count], walker, boxes, others)
    ):
        last, count = ending[count], count + 1
    wait(ending[count], last, FOREVER)
    enclose(ending[count], walker)
    return -1 if hits_others(ending[count], walker, others, task.room) else count + 1


@kernel
def _trace(steps: Array, nodes: Array, index: int, ending: Array, walker: Record) -> Array:
    chain = [index]
    while nodes[chain[-1]].parent >= 0:
        chain.append(nodes[chain[-1]].parent)
    plan = np.empty(len(chain) + len(ending), STEP)
    for place in range(len(plan)):
        plan[place] = steps[chain[-1 - place]] if place < len(chain) else ending[place - len(chain)]
    choose_headings(plan, walker)
    return plan
