"""ZMP preview control (Kajita et al. 2003)."""
