"""Classic controllers as policies, installed as `ipgym.baselines`."""
