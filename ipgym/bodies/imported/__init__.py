"""Importing a robot from a user's MJCF file. `docs/robots.md` says what is found and what is changed."""
