"""Reading text files in the encodings that people save them in, and writing files atomically."""

import codecs
import contextlib
import json
import os
import tokenize
import tomllib
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError

_DRAFT = ".draft-"

ARCHIVE_ERRORS = (
    *(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error),
    *(KeyError, TypeError, ValueError, SyntaxError, tokenize.TokenError),
)
"""The exceptions that reading a damaged `.npz` file may raise."""


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16 text, with or without a byte-order mark, with any line ending."""
    try:
        data = path.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_wide else "utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not UTF-8 text (line {line}); save it as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:  # also a number or a nesting too large for Python
        raise InputError(f"{path} is not valid TOML: {error}") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` only once the block has finished."""
    draft = path.with_name(f"{_DRAFT}{path.name}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # Else a power cut could leave the new name on an empty file.
        draft.replace(path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def is_empty(folder: Path, but: str = "") -> bool:
    """Whether a folder is missing, or holds only the file `but` and temporary files of `atomic_path`."""
    return not folder.is_dir() or all(p.name == but or p.name.startswith(_DRAFT) for p in folder.iterdir())


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_new_file(path: Path, text: str) -> None:
    """Write text, unless the file exists and holds other text: that is an `InputError`."""
    if path.exists() and read_text(path) != text:
        raise InputError(f"{path} exists and says something else, so it was kept: give another --out")
    make_folder(path.parent)
    write_text(path, text)


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None


def check_video_path(path: Path, suffixes: Collection[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"a video's name must end in {' or '.join(suffixes)}; got {path}")
    if path.is_dir():
        raise InputError(f"cannot write the video {path}: it is a folder")


def check_format(path: Path, content: Any, newest: int) -> None:
    """Refuse a file that has no format version, or one from a later ipgym."""
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        got = "" if version is None else f"; got {version!r}"
        raise InputError(f"{path} is not an ipgym file: it must hold format_version = {newest}{got}")
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this ipgym reads up to {newest}: upgrade it"
        )


def escape_csv_cell(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r", "'")) else text


def unescape_csv_cell(cell: str) -> str:
    return cell.removeprefix("'")
