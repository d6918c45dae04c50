"""Robots, terrains and props: everything that goes into an env's MuJoCo model."""
