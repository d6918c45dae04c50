"""Robots and the scene that they stand in."""
