"""Measuring the balance quantities of any MuJoCo model, with no `Robot` and no added sensors."""
