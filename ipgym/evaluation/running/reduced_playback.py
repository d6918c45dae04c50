from ipgym.evaluation.running.playback import record_reduced_model as record_steps  # noqa: F401  # FORWARD
