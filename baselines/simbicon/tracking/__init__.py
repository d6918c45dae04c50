"""SIMBICON tracking a motion capture clip."""
