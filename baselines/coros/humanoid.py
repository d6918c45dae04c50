from .controller import HumanoidCoros  # noqa: F401  # FORWARD
