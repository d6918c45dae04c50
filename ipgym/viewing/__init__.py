"""Drawing a state."""
