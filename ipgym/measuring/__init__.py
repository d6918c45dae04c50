"""The balance quantities of a bare MuJoCo model, which comes with no `Robot` and no sensors."""
