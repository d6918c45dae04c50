"""The polar space of the thighs, and a database of steps in it. `docs/gait.md` is its manual."""
