"""The footstep search: weighted A* along the coarse path. Every plan ends where the walker can stay."""

import heapq
from typing import NamedTuple

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, record
from ipgym.core.vectors import clamp
from ipgym.navigation.actions import MOVING_ACTIONS, RESTING_ACTIONS, apply_action, slow_down, stop, top_speed
from ipgym.navigation.collision import StepGrid, hits_others, is_free, make_step_grid, set_bounds
from ipgym.navigation.geometry import bearing, length
from ipgym.navigation.ground import crosses_box
from ipgym.navigation.step import FOREVER, STEP, choose_headings, energy, wait

_NODE = record(
    cost=0.0,  # from the root, in J/kg
    estimate=0.0,  # of the cost to go
    parent=0,  # its index; -1 for a root
    waypoint=0,  # the index of the one that it heads for
).dtype
_BRANCHES = max(len(MOVING_ACTIONS), len(RESTING_ACTIONS))
_MAX_STOP_STEPS = 64  # the most steps that coming to a stop can take


class SearchTask(NamedTuple):
    """What one search is asked to do.

    Attributes:
        route: The waypoints as complex numbers, the last of which is the goal.
        radius: How near the goal the walker must stop, in m.
        vanishes: Whether it leaves the scene there, and so needs no place to wait.
        end_margin: The distance that it keeps from other walkers where its plan ends, in m.
        heuristic_weight: Of weighted A*: above 1, the search is quicker and its plan may cost more.
    """

    route: Array
    radius: float
    vanishes: bool
    end_margin: float
    heuristic_weight: float


class SearchResult(NamedTuple):
    """What one search found.

    Attributes:
        steps: `STEP` records, which end with an endless wait unless the walker vanishes. There are none if no
            safe plan was found.
        arrives: Whether they end at the goal.
        generated: How many nodes were generated.
        expanded: How many nodes were expanded.
    """

    steps: Array
    arrives: bool
    generated: int
    expanded: int


@kernel
def search(roots: Array, boxed: Boxed, task: SearchTask, boxes: Array, traffic: Array) -> SearchResult:
    """Plan on from the end of any one of the steps `roots`, with which the plan then begins.

    `boxed` holds the walker's record, and `traffic` is other walkers' steps. Collision tests are lazy: a step
    is tested only once it leads the frontier.
    """
    walker, route, others = boxed[()], task.route, make_step_grid(traffic, roots[0].end)
    size = len(roots) + walker.max_nodes * _BRANCHES
    steps, nodes = np.empty(size + _MAX_STOP_STEPS, STEP), np.empty(size, _NODE)
    visited = np.zeros(8 * walker.max_nodes + 1, np.int64)
    to_go, has_narrow_hole = _lengths_to_go(route), (boxes["berth"] < 0).any()
    moving = MOVING_ACTIONS[: len(MOVING_ACTIONS) - 1 + has_narrow_hole]
    frontier, closed = [(0.0, 0)][:0], [(0.0, 0)][:0]  # empty heaps, of a type that Numba can infer
    for index in range(len(roots)):
        steps[index], node = roots[index], nodes[index]
        node.cost, node.parent, node.waypoint = 0.0, -1, 0
        node.estimate = _heuristic(steps[index], walker, task, to_go, 0)
        heapq.heappush(frontier, (task.heuristic_weight * node.estimate, index))
    count, horizon = len(roots), roots[0].time + roots[0].duration + walker.horizon

    while frontier and len(closed) < walker.max_nodes:
        index = heapq.heappop(frontier)[1]
        step, node = steps[index], nodes[index]
        key = _state_hash(step)
        is_root = node.parent < 0
        if visited[key % len(visited)] == key or not (is_root or is_free(step, walker, boxes, others)):
            continue
        visited[key % len(visited)] = key
        arrives = _has_arrived(step, task)
        is_last = step.time + step.duration >= horizon
        stop_steps = _plan_stop(steps[size:], step, walker, task, boxes, others) if arrives or is_last else -1
        if stop_steps >= 0:
            plan = _trace(steps, nodes, index, steps[size : size + stop_steps], walker)
            return SearchResult(plan, arrives, count, len(closed))
        heapq.heappush(closed, (node.estimate, index))
        if is_last:
            continue
        waypoint = next_waypoint(route, node.waypoint, step.end, boxes)
        for action in moving if step.speed > 0 else RESTING_ACTIONS:
            if apply_action(steps[count], step, walker, action, route[waypoint]):
                child = nodes[count]
                child.cost = node.cost + energy(steps[count], step, walker)
                child.estimate = _heuristic(steps[count], walker, task, to_go, waypoint)
                child.parent, child.waypoint = index, waypoint
                heapq.heappush(frontier, (child.cost + task.heuristic_weight * child.estimate, count))
                count += 1

    # The budget is spent: end at the expanded node nearest to the goal from which the walker can stop.
    expanded = len(closed)
    while closed:
        index = heapq.heappop(closed)[1]
        stop_steps = _plan_stop(steps[size:], steps[index], walker, task, boxes, others)
        if stop_steps >= 0:
            plan = _trace(steps, nodes, index, steps[size : size + stop_steps], walker)
            return SearchResult(plan, False, count, expanded)
    return SearchResult(np.empty(0, STEP), False, count, expanded)


@kernel
def next_waypoint(route: Array, waypoint: int, point: complex, boxes: Array) -> int:
    """The index of the waypoint to head for. A near one is skipped once the one after it is in sight."""
    while waypoint + 1 < len(route) and length(route[waypoint] - point) < 1.5:
        if length(route[waypoint] - point) > 0.15:
            ahead = route[waypoint + 1] - point
            ahead *= min(1.0, 3 / length(ahead))
            for box in boxes:
                if crosses_box(box, 0.9, point + ahead * 0.05, point + ahead):
                    return waypoint
        waypoint += 1
    return waypoint


@kernel
def _lengths_to_go(route: Array) -> Array:
    """The remaining length of the route from each of its waypoints."""
    to_go = np.zeros(len(route))
    for index in range(len(route) - 2, -1, -1):
        to_go[index] = to_go[index + 1] + length(route[index + 1] - route[index])
    return to_go


@kernel
def _has_arrived(step: Record, task: SearchTask) -> bool:
    return step.speed == 0 and length(task.route[-1] - step.end) <= task.radius


@kernel
def _heuristic(step: Record, walker: Record, task: SearchTask, to_go: Array, waypoint: int) -> float:
    """The estimated cost to go: of normal strides to the goal, turning that way, and getting up to speed."""
    if _has_arrived(step, task):
        return 0.0
    offset = task.route[waypoint] - step.end
    speed, distance = top_speed(walker, walker.step_time), length(offset)
    stride, time = speed * walker.step_time, walker.time_cost * walker.step_time
    stride_cost = time + (speed * min(stride / walker.height, 1.0)) ** 2 / 2
    turning = abs(bearing(offset, step.axis)) / (walker.max_turn + walker.max_toe_in) * min(distance, 1.0)
    strides = max(distance + to_go[waypoint] - task.radius / 2, 0.0) / stride
    lag = 0.5 * (1 - step.speed / speed) * clamp(strides - 1, 0.0, 1.0)
    return stride_cost * (strides + lag) + time * turning


@kernel
def _state_hash(step: Record) -> int:
    """A hash of the discretised state, so that of states that differ too little only one is expanded."""
    key = 2 * step.side + (step.speed > 0)
    turned, time = step.facing + step.turn, step.time + step.duration
    for value in (step.end.real / 0.08, step.end.imag / 0.08, step.course / 0.15, turned / 0.5, time / 0.9):
        key = key * 1_000_003 + int(np.floor(value))
    return key * 31 + int(length(step.foot - step.prev_foot) / 0.15)


@kernel
def _plan_stop(
    ending: Array, last: Record, walker: Record, task: SearchTask, boxes: Array, others: StepGrid
) -> int:
    """Fill `ending` with a stop, feet together if they can be, and an endless wait.

    Returns the number of those steps, or -1 if the walker cannot safely stay there.
    """
    if task.vanishes and _has_arrived(last, task):
        return 0
    count = 0
    while last.speed > 0:
        if not (slow_down(ending[count], last, walker) and is_free(ending[count], walker, boxes, others)):
            return -1
        last, count = ending[count], count + 1
    closing, is_astride = ending[count], length(last.foot - last.prev_foot) > 1.1 * walker.step_width
    if is_astride and stop(closing, last, walker, 0.0) and is_free(closing, walker, boxes, others):
        last, count = closing, count + 1
    wait(ending[count], last, FOREVER)
    set_bounds(ending[count], walker)
    return -1 if hits_others(ending[count], walker, others, task.end_margin) else count + 1


@kernel
def _trace(steps: Array, nodes: Array, index: int, ending: Array, walker: Record) -> Array:
    """The plan: the steps from a root to the node at `index`, and then `ending`."""
    chain = [index]
    while nodes[chain[-1]].parent >= 0:
        chain.append(nodes[chain[-1]].parent)
    plan = np.empty(len(chain) + len(ending), STEP)
    for position in range(len(plan)):
        past_chain = position - len(chain)
        plan[position] = steps[chain[-1 - position]] if past_chain < 0 else ending[past_chain]
    choose_headings(plan, walker)
    return plan
