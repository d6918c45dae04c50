"""The task component of `Footsteps`: footholds that are laid at random."""

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.records import Array, box
from ipgym.envs.tasks import footholds
from ipgym.envs.tasks.component import Component, Context
from ipgym.envs.tasks.foothold_terms import FOOTHOLD_EXTRAS


class FootholdComponent(Component):
    """Keeps footholds laid ahead of a biped, and sets the command that walks over them."""

    fields, terms = footholds.FOOTHOLD_FIELDS, FOOTHOLD_EXTRAS
    info_fields: tuple[str, ...] = ("landed", "foothold_miss")

    def check_robot(self, robot: Robot) -> None:
        if robot.is_planar or len(robot.legs) != 2:
            raise InputError(f"footholds are for a 3D biped, and this is a {robot.kind}")

    def attach(self, context: Context) -> None:
        self._states, self._constants = context.states, box(context.constants)

    def after_step(self, env_mask: Array, elapsed: float) -> None:
        footholds.record_landings(self._states, self._constants, env_mask)
        self._lay_footholds(env_mask)
        footholds.command_from_footholds(self._states, self._constants, env_mask)

    def _lay_footholds(self, env_mask: Array) -> None:
        footholds.lay_footholds(self._states, self._constants, env_mask)
