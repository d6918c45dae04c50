"""PPO as `ipgym train` runs it.

`model` collects the rollouts, and `update` learns from them: `network` back-propagates the `losses`, and
`optimiser` takes the gradient steps.
"""
