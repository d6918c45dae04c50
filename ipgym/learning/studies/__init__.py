"""Studies, as run by `ipgym sweep`: each variant of some settings, trained at each seed and compared."""
