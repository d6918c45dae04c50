"""SIMBICON on the paper's planar biped."""
