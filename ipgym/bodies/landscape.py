from ipgym.bodies.terrain_geometry import CELL, Landscape  # noqa: F401  # FORWARD
