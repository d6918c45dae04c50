"""SIMBICON (Yin et al. 2007)."""
