"""Rendering: offscreen images, the interactive window, videos and CSV traces of recorded states."""
