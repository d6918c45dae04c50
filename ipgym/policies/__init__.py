"""The policy protocol, loading, and the run-folder format."""
