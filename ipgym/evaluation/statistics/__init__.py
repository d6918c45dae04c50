"""Thresholds and comparisons, with confidence intervals."""
