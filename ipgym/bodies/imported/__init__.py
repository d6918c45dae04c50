"""Importing a robot from a user's MJCF or URDF file. `docs/robots.md` says what is found and changed."""
