"""Thresholds and comparisons, with confidence intervals. They need only each trial's plan and outcome.

`curve`      fits the recovery curve (the chance of recovery against magnitude), and finds its crossings
`estimates`  bootstraps those into J50 and J95, and compares policies and training methods
"""
