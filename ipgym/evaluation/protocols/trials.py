from ipgym.evaluation.trials import *  # noqa: F403  # FORWARD
