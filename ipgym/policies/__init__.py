"""Policies: the `Policy` protocol, the sources that policies are loaded from, and the run-folder format."""
