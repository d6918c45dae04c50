from ipgym.viewing.stick_figure import draw_stick_figure as sketch  # noqa: F401  # FORWARD
