from ipgym.evaluation.gait_tracking import *  # noqa: F403  # FORWARD
