"""The maths of balance: capture point (DCM), ZMP and support polygon. World frame, z up, SI units."""
