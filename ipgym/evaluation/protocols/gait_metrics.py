from ipgym.evaluation.gait_metrics import *  # noqa: F403  # FORWARD
