from ipgym.evaluation.motion_capture import *  # noqa: F403  # FORWARD
