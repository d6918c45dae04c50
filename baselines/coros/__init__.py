"""Generalized biped walking control (Coros et al. 2010)."""
