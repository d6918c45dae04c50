"""Limb chains: positions, Jacobians and inverse kinematics."""
