"""The number of processor cores."""


def available_cores() -> int:
    """How many cores this process may use, given its CPU affinity and its container's CPU quota."""
    import joblib  # Deferred: a single env never counts cores.

    return int(joblib.cpu_count())
