"""Running a policy on only some rows of a batch, and copying its memory from one row to others.

This takes knowing all that a policy remembers, and that it is deterministic. So it is done for ipgym's own
kinds of policy, and never for a user's object or function.
"""

import abc
from typing import Any

import numpy as np

from ipgym.core.records import Array
from ipgym.core.thread_pool import ThreadPool
from ipgym.policies.described import DescribedPolicy
from ipgym.policies.network import Network
from ipgym.policies.protocol import Policy
from ipgym.policies.registry import Hold
from ipgym.policies.residual import ResidualPolicy, add_residual
from ipgym.policies.scripted import BaselineController

_STOCK_MODULES = ("torch.nn.", "stable_baselines3.", "ipgym.")


class MaskedPolicy(abc.ABC):
    """A policy for one batch of episodes, of which a mask selects those that need an action.

    A selected row gets the same bits as from the plain policy. Any other row's action means nothing.

    Attributes:
        can_copy_memory: Whether two rows with the same memory and observation are sure to act alike.
        skips_rows: Whether the rows outside the mask cost no time.
    """

    can_copy_memory = skips_rows = True

    def predict(
        self, observation: Array, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        """See `Policy.predict`. Only the observation is used: the episodes start at the first call."""
        return self.act(observation), None

    @abc.abstractmethod
    def act(self, observations: Array) -> Array:
        """The actions, of shape (envs, size), for the next step of the selected rows."""

    def copy_memory(self, source: int, targets: Array) -> None:  # noqa: B027 (most networks have no memory)
        """Make the rows `targets` go on as if they had seen all that the row `source` has."""


def masked_policy(policy: Policy, row_mask: Array, threads: ThreadPool | None = None) -> MaskedPolicy | None:
    """A loaded policy as a `MaskedPolicy`, or None if it is not of a kind whose memory is known.

    Args:
        policy: It must not be used in any other way until the batch has ended.
        row_mask: The rows that need an action. It is read at each call, so that it can be changed in place.
        threads: Those of the batch. A baseline runs on them, and a description's network takes as many.
    """
    if isinstance(policy, ResidualPolicy):
        baseline, correction = (
            masked_policy(part, row_mask, threads) for part in (policy.baseline, policy.correction)
        )
        return _MaskedResidual(baseline, correction) if baseline and correction else None
    if isinstance(policy, BaselineController):
        policy.thread_pool = threads or policy.thread_pool
        return _MaskedBaseline(policy, row_mask)
    if isinstance(policy, DescribedPolicy):
        return _MaskedDescription(policy, row_mask, threads.size if threads else 0)
    if isinstance(policy, Network | Hold):
        return _MaskedStateless(policy, row_mask)
    return _WholeBatch(policy) if _is_stock_model(policy) else None


def _is_stock_model(policy: Any) -> bool:
    """Whether it is a Stable-Baselines3 model with no class of a user's, which could hide a memory."""
    if type(policy).__module__ != "ipgym.policies.sb3":  # `isinstance` would have to import torch.
        return False
    return all(
        type(module).__module__.startswith(_STOCK_MODULES)
        and not {"forward", "predict"} & vars(module).keys()
        for module in policy.policy.modules()
    )


def _spread(actions: Array, row_mask: Array) -> Array:
    """The selected rows' actions in their places, with zeros in the other rows."""
    spread = np.zeros((len(row_mask), actions.shape[1]), actions.dtype)
    spread[row_mask] = actions
    return spread


class _MaskedStateless(MaskedPolicy):
    """A policy with no memory, which gives a row the same bits in any batch."""

    def __init__(self, policy: Policy, row_mask: Array) -> None:
        self._policy, self._row_mask = policy, row_mask

    def act(self, observations: Array) -> Array:
        return _spread(self._policy.predict(observations[self._row_mask])[0], self._row_mask)


class _WholeBatch(MaskedPolicy):
    """A torch model with no memory. It is shown every row, since a batch's size changes its rounding."""

    skips_rows = False

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def act(self, observations: Array) -> Array:
        return self._policy.predict(observations)[0]


class _MaskedBaseline(MaskedPolicy):
    """A baseline, whose own `memory` holds the selected rows for as long as the mask stays the same."""

    def __init__(self, controller: BaselineController, row_mask: Array) -> None:
        self._controller, self._row_mask = controller, row_mask
        # As plain bytes, since NumPy copies records field by field.
        self._memory = np.zeros((len(row_mask), controller.memory_type.itemsize), np.uint8)
        self._lent_rows: Array | None = None

    def act(self, observations: Array) -> Array:
        controller, rows = self._controller, self._row_mask
        if self._lent_rows is None or self._lent_rows.tobytes() != rows.tobytes():
            self._take_back()
            controller.memory = self._memory[rows].view(controller.memory_type)[:, 0]
            self._lent_rows = rows.copy()
        return _spread(controller.predict(observations[rows])[0], rows)

    def copy_memory(self, source: int, targets: Array) -> None:
        self._take_back()
        self._memory[targets] = self._memory[source]

    def _take_back(self) -> None:
        if self._lent_rows is not None:
            self._memory[self._lent_rows] = self._controller.memory[:, None].view(np.uint8)
            self._lent_rows = None


class _MaskedDescription(MaskedPolicy):
    """A description's network, whose runner takes the memory as an argument."""

    def __init__(self, policy: DescribedPolicy, row_mask: Array, threads: int) -> None:
        self._runner, self._row_mask, self._threads = policy.runner, row_mask, threads
        self._memory = self._runner.initial_memory(len(row_mask))
        self.can_copy_memory = self._runner.is_repeatable

    def act(self, observations: Array) -> Array:
        rows = self._row_mask
        selected = tuple(part[rows] for part in self._memory)
        actions, selected = self._runner.run(observations[rows], selected, self._threads)
        for part, values in zip(self._memory, selected, strict=True):
            part[rows] = values
        return _spread(actions.astype(np.float32, copy=False), rows)

    def copy_memory(self, source: int, targets: Array) -> None:
        for part in self._memory:
            part[targets] = part[source]


class _MaskedResidual(MaskedPolicy):
    """A baseline plus a learned correction."""

    def __init__(self, baseline: MaskedPolicy, correction: MaskedPolicy) -> None:
        self._baseline, self._correction = baseline, correction
        self.can_copy_memory, self.skips_rows = correction.can_copy_memory, correction.skips_rows

    def act(self, observations: Array) -> Array:
        return add_residual(self._baseline.act(observations), self._correction.act(observations))

    def copy_memory(self, source: int, targets: Array) -> None:
        self._baseline.copy_memory(source, targets)
        self._correction.copy_memory(source, targets)
