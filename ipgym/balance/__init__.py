"""The pendulum maths: arrays in, arrays out. World frame, z up, SI units."""
