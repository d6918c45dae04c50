"""Stepping one robot or a batch in MuJoCo, sensing their state, and pushing them."""
