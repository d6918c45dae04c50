"""PPO as `ipgym train` runs it.

`model` collects the rollouts, `update` learns from them, and `optimiser` takes the gradient steps.
"""
