"""Steering by footsteps, for one walker or a crowd. `docs/navigation.md` is its manual."""

from ipgym.navigation.planner import Footstep, Plan, Planner
from ipgym.navigation.walker import Walker

__all__ = ["Footstep", "Plan", "Planner", "Walker"]
