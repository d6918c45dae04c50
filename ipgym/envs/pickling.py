"""Copying an env. MuJoCo's threads cannot be pickled, and live views of its arrays would come apart."""

from typing import Any, Self

from ipgym.envs.controls import CommonControls


class Rebuilt(CommonControls):
    """A copy is built from the same arguments, and goes on from the same state."""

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
            "states": None if sim.is_started else sim.states.copy(),  # They hold any command.
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        arguments, options = self._made_with = state["made_with"]
        type(self).__init__(self, *arguments, **options)
        self.spec = state["spec"]
        if state["snapshot"]:
            self.restore(state["snapshot"])
        else:
            self.simulation.states[:] = state["states"]
