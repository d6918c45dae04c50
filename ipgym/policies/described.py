"""`DescribedPolicy`: the network of a policy description as a policy, and the checks that it fits an env."""

import contextlib
import copy
import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, error_context
from ipgym.core.records import Array
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.observation_groups import policy_group
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.policies.interface import (
    AnyEnv,
    require_unchanged,
    robot_simulation_of,
    simulation_of,
    wrapper_chain,
)
from ipgym.policies.networks import Memory, NetworkRunner, load_network
from ipgym.policies.protocol import as_batch


class DescribedPolicy:
    """A network from an ONNX or TorchScript file. It gives the raw output, which the env clips and scales.

    Args:
        runner: Runs the network. Policies may share one, since each keeps its own memory.
        env: The env whose resets clear the memory when `predict` is given no `episode_start`. A pickled
            policy forgets it.
        description: That from which it was loaded. An evaluation takes the scene and the interface from it.
    """

    def __init__(
        self, runner: NetworkRunner, env: "AnyEnv | None" = None, description: PolicyDescription | None = None
    ) -> None:
        self.runner, self.description = runner, description
        self._memory = runner.initial_memory(0)
        self._resets = _ResetWatcher(_simulations_of(env) if env is not None and self._memory else [])

    def predict(
        self,
        observation: Array,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Memory | None]:
        """Run the network on one observation, or on each of a batch.

        Args:
            observation: Of shape (size,) or (envs, size).
            state: The memory that an earlier call returned. None goes on from the last call.
            episode_start: For each env, whether to clear its memory first. None clears it in the envs that
                have been reset since the last call, of the env that the policy was loaded for.
            deterministic: Ignored.

        Returns:
            The action or the batch of actions, and the next memory: None for a network that has none.
        """
        batch = as_batch(observation, self.runner.input_width).astype(np.float32, copy=False)
        memory = self._current_memory(len(batch), state, episode_start) if self._memory else ()
        actions, memory = self.runner.run(batch, memory)
        self._memory, actions = memory, actions.astype(np.float32, copy=False)
        return (actions if np.ndim(policy_group(observation)) == 2 else actions[0]), memory or None

    def _current_memory(self, count: int, state: Any, episode_start: Array | None) -> Memory:
        """The memory from which this step starts, cleared in the rows where an episode does."""
        was_reset = self._resets.since_last_call(count)
        is_start = was_reset if episode_start is None else np.asarray(episode_start, bool).ravel()
        if len(is_start) not in (1, count):
            raise InputError(f"episode_start must have a flag for each of {count} envs; got {len(is_start)}")
        memory = self._memory if state is None else tuple(state)
        if is_start.all() or (state is None and len(memory[0]) != count):
            return self.runner.initial_memory(count)
        if [np.shape(part) for part in memory] != [(count, *part.shape[1:]) for part in self._memory]:
            raise InputError(f"state must be None, or what this policy returned for a batch of {count}")
        if is_start.any():
            return _with_rows(memory, is_start, self.runner.initial_memory(int(is_start.sum())))
        return memory

    def __deepcopy__(self, memo: dict[int, Any]) -> "DescribedPolicy":
        """A copy shares the network and watches the same env. Memory is never changed in place."""
        policy = copy.copy(self)
        policy._resets = copy.copy(self._resets)
        return policy

    def __copy__(self) -> "DescribedPolicy":
        policy = object.__new__(type(self))
        vars(policy).update(vars(self))
        return policy

    def __reduce__(self) -> tuple[Any, ...]:
        """Neither a runtime's session nor a simulation can be pickled. The network's file is opened again."""
        runner = self.runner
        return (
            _reopen,
            (runner.network.path, runner.input_width, runner.output_width),
            {"_memory": self._memory, "description": self.description},
        )


def _reopen(path: Path, input_width: int, output_width: int) -> DescribedPolicy:
    return DescribedPolicy(NetworkRunner(load_network(path), input_width, output_width))


def _with_rows(memory: Memory, row_mask: Array, new_rows: Memory) -> Memory:
    """A copy of the memory in which some rows are replaced."""
    memory = tuple(part.copy() for part in memory)
    for part, rows in zip(memory, new_rows, strict=True):
        part[row_mask] = rows
    return memory


class _ResetWatcher:
    """Tells which envs of some simulations have been reset."""

    def __init__(self, sims: list[RobotSimulation]) -> None:
        self._sims = sims
        self._counts = np.zeros(sum(sim.num_envs for sim in sims), int)

    def since_last_call(self, count: int) -> Array:
        """A flag for each of `count` rows. Rows that are not one for each env start when all the envs do."""
        if not self._sims:
            return np.zeros(count, bool)
        before, self._counts = self._counts, np.concatenate([sim.reset_counts for sim in self._sims])
        was_reset = self._counts != before
        return was_reset if len(was_reset) == count else np.full(count, was_reset.all())


def _simulations_of(env: AnyEnv) -> list[RobotSimulation]:
    """The simulation beneath an env, or each of those beneath a list of single envs, as in `DummyVecEnv`."""
    lists = (vars(layer)["envs"] for layer in wrapper_chain(env) if "envs" in vars(layer))
    return [robot_simulation_of(single) for single in next(lists, [env])]


def load_described(description: PolicyDescription, env: AnyEnv) -> DescribedPolicy:
    """Open a description's network for an env, or raise `InputError` if the two do not fit."""
    advice = f"make it with gym.make(ID, interface={os.fspath(description.path)!r})"
    sim = require_interface(description, env, str(description.path), advice)
    require_unchanged(env, str(description.path))
    width, joints = sim.observations.shape[1], len(description.joints)
    with error_context(str(description.path)):
        network = load_network(description.network)
        try:
            runner = NetworkRunner(network, width, joints)
        except InputError as error:
            if network.input_width == width:
                raise
            stated = f"{network.path.name} takes {network.input_width} values, but the"
            cause = stated if network.input_width else f"{error}. The"
            raise InputError(f"{cause} observations have {_describe_width(description, sim)}") from None
        if runner.output_width != joints:
            raise InputError(
                f"{network.path.name} gives {runner.output_width} actions, but joints names {joints} joints"
            )
    return DescribedPolicy(runner, env, description)


def _describe_width(description: PolicyDescription, sim: Any) -> str:
    """The observation's width as a sum, such as "12: 2 frames of history x 6 (command 3 + base_euler 3)"."""
    widths, frames = sim.observation_builder.widths, description.history.length
    terms = " + ".join(f"{name} {width}" for name, width in widths.items())
    history = f"{frames} frames of history x {sum(widths.values())}" if frames > 1 else "no history"
    return f"{sim.observations.shape[1]}: {history} ({terms})"


def require_interface(description: PolicyDescription, env: AnyEnv, name: str, advice: str) -> RobotSimulation:
    """The env's simulation, which must have been made from this description or from one that acts alike."""
    sim: Any = simulation_of(env)
    theirs = getattr(sim, "description", None)
    if theirs is None:
        cause = "this env was made without one"
    elif differences := _differences(description, theirs, sim.robot.scene.path):
        cause = f"this env was made from {theirs.path}, which differs in {', '.join(differences)}"
    else:
        return sim
    raise InputError(
        f"{name} needs an env with its own observations, actions and gains, and {cause}: {advice}"
    )


def _differences(ours: PolicyDescription, theirs: PolicyDescription, scene: Path) -> list[str]:
    """The keys in which two descriptions differ. Two ways to write one pose are no difference."""
    differences = [key for key, value in _interface(ours).items() if _interface(theirs)[key] != value]
    if "default_pose" in differences:
        from ipgym.envs.description.scenes import on_scene  # Deferred: SciPy is slow to import.

        with contextlib.suppress(InputError):  # If ours cannot run there, the first list stands.
            first, second = (_interface(on_scene(description, scene)) for description in (ours, theirs))
            differences = [key for key in first if first[key] != second[key]]
    return differences


def _interface(description: PolicyDescription) -> dict[str, Any]:
    """The keys that decide what a network sees and what its actions do. Another scene may be chosen."""
    keys = {key: value for key, value in vars(description).items() if key not in ("path", "network", "robot")}
    keys["observations"] = [
        dataclasses.replace(term, name=os.path.realpath(term.name)) if term.is_function else term
        for term in description.observations
    ]
    return keys
