from ipgym.viewing.steering import *  # noqa: F403  # FORWARD
