"""What keeps the footholds of a batch up to date."""

from ipgym.core.records import Array, Record, box
from ipgym.envs.tasks import footholds


class FootholdTask:
    """It lays them at random. All that it remembers is in the states, and so in a snapshot."""

    lost = 0.22
    """A foot that lands this many leg lengths off has the footholds laid afresh, from where the body is."""
    info_fields: tuple[str, ...] = ("landed", "foothold_miss")
    """The fields of the state that go into `info`."""

    def __init__(self, body: Record, states: Array) -> None:
        self._body, self._states = box(body), states

    def start(self, env_mask: Array) -> None:
        """Set the scene of rows that are being reset."""

    def update(self, env_mask: Array) -> None:
        footholds.note_landings(self._states, self._body, env_mask, self.lost)
        self._lay(env_mask)
        footholds.lead(self._states, self._body, env_mask)

    def _lay(self, env_mask: Array) -> None:
        footholds.lay_footholds(self._states, self._body, env_mask)
