"""The polar space of the thighs, and a database of steps in it. `docs/gait.md` is its manual."""

from ipgym.gait.database import Database, build_database, load_database
from ipgym.gait.motion import Reading, read_clip
from ipgym.gait.poses import ANGLES
from ipgym.gait.queries import rebuild
from ipgym.gait.zmp import check_balance

__all__ = [
    "ANGLES",
    "Database",
    "Reading",
    "build_database",
    "check_balance",
    "load_database",
    "read_clip",
    "rebuild",
]
