"""Reduced models of walking, without MuJoCo or Gymnasium. `docs/templates.md` shows what each is for."""

from ipgym.templates.chain import PendulumChain
from ipgym.templates.compass import CompassGait, SimplestWalker
from ipgym.templates.feet import nearest_support, swing_path
from ipgym.templates.flywheel import FlywheelPendulum
from ipgym.templates.kneed import DrivenWalker, KneedWalker
from ipgym.templates.linear import GravityCompensatedPendulum, LinearPendulum
from ipgym.templates.model import Event, Pose, Template
from ipgym.templates.motion import Motion, simulate
from ipgym.templates.noise import coherent_noise
from ipgym.templates.oscillator import Matsuoka
from ipgym.templates.periodic import NoGaitError, PeriodicGait, periodic_gait, return_map
from ipgym.templates.rigid import CartPendulum, ImpulsePendulum, RigidPendulum
from ipgym.templates.spring_leg import SpringLeg
from ipgym.templates.spring_mass import SpringRunner, SpringWalker

__all__ = [
    "CartPendulum",
    "CompassGait",
    "DrivenWalker",
    "Event",
    "FlywheelPendulum",
    "GravityCompensatedPendulum",
    "ImpulsePendulum",
    "KneedWalker",
    "LinearPendulum",
    "Matsuoka",
    "Motion",
    "NoGaitError",
    "PendulumChain",
    "PeriodicGait",
    "Pose",
    "RigidPendulum",
    "SimplestWalker",
    "SpringLeg",
    "SpringRunner",
    "SpringWalker",
    "Template",
    "coherent_noise",
    "nearest_support",
    "periodic_gait",
    "return_map",
    "simulate",
    "swing_path",
]
