from ipgym.evaluation.setup import *  # noqa: F403  # FORWARD
