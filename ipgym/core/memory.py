"""Refusing what cannot fit, before any memory is taken."""

import os

from ipgym.core.errors import InputError

_ASSUMED = 2**36  # bytes, where the system does not say


def check_memory(what: str, size: float) -> None:
    """Raise an `InputError` if `what`, which takes about `size` bytes, exceeds the installed memory."""
    if size > (held := installed_memory()):
        raise InputError(
            f"{what} would take about {size / 2**30:,.0f} GiB, and this machine has {held / 2**30:,.0f} GiB"
        )


def installed_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else _ASSUMED
