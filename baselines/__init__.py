"""Classic controllers as policies, installed as `ipgym.baselines`.

Each package holds one controller: a `Baseline` in `__init__.py` that names its classes, those classes, their
parameter values in `gaits/`, and an `objective.py` for `ipgym tune`. `ipgym.policies.registry` lists them.
"""
