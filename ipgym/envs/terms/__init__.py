"""Observation and reward terms."""
