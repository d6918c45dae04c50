"""Each body and task compiles kernels of its own, which is most of what a first `make test` costs."""

import pytest

_QUICK = ("IPBiped-v0", "IPBipedPush-v0", "IPQuadruped-v0", "IPLipm-v0")


def tiered(ids):
    """These ids as a test's parameters. All but a few are left to `make test-thorough`."""
    return [pytest.param(id_, marks=() if id_ in _QUICK else pytest.mark.thorough) for id_ in ids]
