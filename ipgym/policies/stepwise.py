from ipgym.policies.reduced_controller import ReducedController as Stepwise  # noqa: F401  # FORWARD
