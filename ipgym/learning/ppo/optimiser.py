"""Adam for the actor or the critic alone, with a learning rate of its own and optional orthogonal steps."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Muon's coefficients (Jordan et al., 2024)
_ITERATIONS = 4


class PartialAdam:
    """Steps some of the parameters of SB3's optimiser, whose moments it shares.

    Parameter groups would also give the actor its own rate, but `PPO.load` could not read them.

    Args:
        whole: The policy's Adam.
        parameters: Those to step.
        rate: Their learning rate. At 0 they stay as they are.
        orthogonal: The weight matrices among them whose steps are orthogonalised.
    """

    def __init__(
        self,
        whole: torch.optim.Optimizer,
        parameters: list[Tensor],
        rate: float,
        orthogonal: Sequence[Tensor],
    ) -> None:
        group = whole.param_groups[0] | {"params": parameters, "lr": rate, "fused": True, "foreach": None}
        self._adam = torch.optim.Adam([group])
        self._adam.state = whole.state
        self._orthogonal = [weight.data for weight in orthogonal]

    def step(self) -> None:
        """Apply the gradients, and clear them."""
        before = [weight.clone() for weight in self._orthogonal]
        self._adam.step()
        self._adam.zero_grad()
        for weight, old in zip(self._orthogonal, before, strict=True):
            torch.add(old, orthogonalise(weight - old), out=weight)


def orthogonalise(step: Tensor) -> Tensor:
    """A matrix with the same singular vectors and norm, but with nearly equal singular values.

    This is the Muon optimiser's idea. Observations are strongly correlated, so a few directions fill most of
    a layer's step, and the others are learned slowly.
    """
    norm = float(step.norm())
    if not 0 < norm < math.inf:
        return step
    is_tall = len(step) > step.shape[1]
    matrix = (step.T if is_tall else step) / norm
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return (matrix.T if is_tall else matrix) * (norm / float(matrix.norm()))
