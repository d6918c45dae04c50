"""Robots from users' own MJCF files. `docs/robots.md` says what is found, and what is changed."""
