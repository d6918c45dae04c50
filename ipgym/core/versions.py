"""The versions that a stored result records."""

from importlib import metadata

_LIBRARIES = ("ipgym", "mujoco", "gymnasium", "numpy", "numba", "stable-baselines3", "torch")


def library_versions(has_description: bool = False) -> dict[str, str | None]:
    """Each library's version, or None. onnxruntime's is added where a policy description took part."""
    return {name: _version(name) for name in (*_LIBRARIES, *["onnxruntime"] * has_description)}


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
