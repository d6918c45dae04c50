"""Pickling and copying an env.

MuJoCo's threads cannot be pickled, and copies of the live views of its arrays would no longer share memory.
So a copy is built anew.
"""

from typing import Any, Self

from ipgym.envs.mixins import EnvMixin


class PicklableEnvMixin(EnvMixin):
    """Pickles an env as its constructor's arguments and a snapshot, so that a copy continues alike."""

    _made_with: tuple[tuple[Any, ...], dict[str, Any]]
    spec: Any

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        env = super().__new__(cls)
        env._made_with = arguments, options
        return env

    def __getstate__(self) -> dict[str, Any]:
        sim = self.simulation
        return {
            "made_with": self._made_with,
            "spec": self.spec,
            "snapshot": sim.snapshot() if sim.is_started else None,
            "states": None if sim.is_started else sim.states.copy(),  # They hold the user's command.
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        arguments, options = self._made_with = state["made_with"]
        type(self).__init__(self, *arguments, **options)
        self.spec = state["spec"]
        if state["snapshot"]:
            self.restore(state["snapshot"])
        else:
            self.simulation.states[:] = state["states"]
