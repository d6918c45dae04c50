from ipgym.gait.walker_gif import write_walker_gif as write_flipbook  # noqa: F401  # FORWARD
