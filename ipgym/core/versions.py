"""The versions that a stored result records."""

from importlib import metadata

_LIBRARIES = ("ipgym", "mujoco", "gymnasium", "numpy", "numba", "stable-baselines3", "torch")


def library_versions() -> dict[str, str | None]:
    return {name: _version(name) for name in _LIBRARIES}


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
