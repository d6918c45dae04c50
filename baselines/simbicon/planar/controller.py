"""SIMBICON (Yin, Loken and van de Panne, 2007) on the paper's own planar body, with its twelve gaits.

`docs/simbicon-planar.md` says where this departs from the paper.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_names
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.vectors import clamp
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.registry import gaits_of, shipped_parameters
from ipgym.policies.scripted import Scripted

from ...common.model import has_landed, track_command
from .learning import LEARNED, feedforward, learn
from .paper_gaits import STATES, published
from .parameters import as_gaits, follows_command, table_of
from .pose import NEEDS, add_targets, alarm_of, new_body

_STRIKE = STATES.index("strike")
_MOST_HURRY = 3.0


class PlanarSimbicon(Scripted):
    name = "simbicon"
    objective = "ipgym.baselines.simbicon.objective"
    needs = NEEDS
    speed_range = (-0.5, 1.2)
    can_stand = False
    needs_stock_joints = True
    memory_type = np.dtype(
        [
            ("gait", np.int64),
            ("state", np.int64),
            ("swing", np.int64),
            ("time", float),  # in this state
            ("step_time", float),
            ("speed", float, 2),
            ("speed_integral", float, 2),
            ("learned", LEARNED),
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Mapping[str, float] | None = None, gait: str = "") -> None:
        own = gait or "walk"
        self.table, self.published = table_of(own), published(own)
        self.follows_command = follows_command(own)
        super().__init__(env, parameters, gait)
        self._body = box(new_body(self.robot, self.dt, self.speed_range))
        self._count = robot_simulation_of(env).num_envs
        self.gaits = gaits_of(self.name, self.robot.kind)
        self._records = np.concatenate([self._load(name) for name in self.gaits], dtype=self._tuning.dtype)
        self._own = self.gaits.index(own)
        self.set_gait(own)

    def _load(self, gait: str) -> Array:
        table, values = table_of(gait), shipped_parameters(self.name, self.robot.kind, gait)
        return as_gaits(self.robot, table, np.array([[values[name] for name in table]]))

    def use(self, values: Array) -> None:
        self._tuning = as_gaits(self.robot, self.table, values)

    def set_gait(self, gait: str | Sequence[str]) -> None:
        """Change to one of `gaits` as the present state ends, and keep to it across resets.

        `gait` is one name, or a name for each row of the batch.
        """
        names = list(gait) if np.iterable(gait) and not isinstance(gait, str) else [gait]
        check_names(f"gait of {self.name} on the {self.robot.kind}", names, self.gaits)
        if len(names) not in (1, self._count):
            raise InputError(f"give one gait, or one for each of the {self._count} envs; got {len(names)}")
        self._wanted = np.array([self.gaits.index(name) for name in names])

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        _control(self._body, obs, memories, all_params, self._own, self._records, self._wanted, targets)


@kernel
def _control(
    boxed: Boxed,
    obs: Array,
    memories: Array,
    all_params: Array,
    own: int,
    gaits: Array,
    wanted: Array,
    targets: Array,
) -> None:
    body = boxed[()]
    for i in range(len(obs)):
        gaits[own] = all_params[i % len(all_params)]  # Its own gait may have other parameters in each row.
        memory, next_gait = memories[i], wanted[i % len(wanted)]
        if obs[i].first_step[0] > 0.5:
            memory.gait = next_gait
        _take_command(body, obs[i], memory, gaits[memory.gait])
        _run_states(body, obs[i], memory, gaits, next_gait, targets[i])
        if gaits[memory.gait].learning_rate > 0:
            learn(body, obs[i], memory, gaits[memory.gait])
        memory.step_time += body.dt


@kernel
def _take_command(body: Record, obs: Record, memory: Record, gait: Record) -> None:
    """A gait that keeps its own speed leaves that speed behind, for the walk to set out from."""
    track_command(body, obs, memory, gait)
    if gait.acceleration == 0:
        memory.speed[0] = clamp(obs.com_velocity[0], body.speed_range[0], body.speed_range[1])


@kernel
def _run_states(
    body: Record, obs: Record, memory: Record, gaits: Array, next_gait: int, targets: Array
) -> None:
    """Run the state machine for one action, and mix the states' targets by their shares of it.

    So a timer need not be a whole number of actions.
    """
    targets.fill(0.0)
    left = 1.0
    for _ in range(2 * len(STATES)):
        gait = gaits[memory.gait]
        state = gait.state[memory.state]
        if not (memory.state == _STRIKE and has_landed(obs, memory.swing)):
            tick = body.dt * _timer_rate(obs, memory, gait)
            share = clamp((state.time - memory.time) / tick, 0.0, left)
            learned = feedforward(memory) if gait.learning_rate > 0 else 0.0
            add_targets(body, obs, memory, gait, learned, share, targets)
            memory.time += share * tick
            left -= share
            if left == 0:
                break
        _next_state(memory, gaits[next_gait])
        memory.gait = next_gait


@kernel
def _timer_rate(obs: Record, memory: Record, gait: Record) -> float:
    hurried = clamp(1 + gait.hurry * abs(alarm_of(obs, memory, gait)), 1.0, _MOST_HURRY)
    return 1.0 if memory.state == _STRIKE else hurried


@kernel
def _next_state(memory: Record, gait: Record) -> None:
    """Go from state n of any gait to the next that this gait has. After its last, the legs change roles."""
    memory.state, memory.time = memory.state + 1, 0.0
    while memory.state < len(STATES) and gait.state[memory.state].time == 0:
        memory.state += 1
    if memory.state == len(STATES):
        memory.state, memory.swing, memory.step_time = 0, 1 - memory.swing, 0.0
