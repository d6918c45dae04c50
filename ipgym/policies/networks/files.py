"""Reading a network's files, and telling their kind by their first bytes."""

from pathlib import Path

from ipgym.core.errors import InputError

_LFS_POINTER = b"version https://git-lfs"
_TORCH_STARTS = (b"PK\x03\x04", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
"""How a zip archive and a pickle begin: torch saves the one or the other."""


def read_network_file(path: Path, role: str = "the network") -> bytes:
    """The content of a network's file, or of its weights. `role` says which, in an error."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{role} is missing: there is no file {path}") from None
    except OSError as error:
        raise InputError(f"cannot read {role}, {path}: {error.strerror}") from None
    if not content:
        raise InputError(f"{role}, {path}, is an empty file: download or export it again")
    if _LFS_POINTER in content[:32]:
        raise InputError(
            f"{role}, {path}, is a Git LFS pointer and not the file itself: "
            "run `git lfs pull` in its repository"
        )
    return content


def is_torch_file(path: Path) -> bool:
    """Whether a file begins as one that torch saved. One that cannot be read does not."""
    try:
        with path.open("rb") as file:
            return file.read(4).startswith(_TORCH_STARTS)
    except OSError:
        return False
