"""A quadruped as coupled pendulums (Raibert 1986)."""
