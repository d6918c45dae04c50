"""Values as TOML text, for the files that are written line by line, with comments."""

from collections.abc import Mapping, Sequence
from typing import Any

from ipgym.core.errors import InputError


def inline_toml(value: Any) -> str:
    """A string, number, list or table as TOML on one line. A table's keys must need no quotes."""
    if isinstance(value, str):
        if any("\ud800" <= character <= "\udfff" for character in value):
            raise InputError(f"{value!r} is not valid Unicode, so a TOML file cannot hold it")
        return '"' + printable(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {inline_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, Sequence):
        return "[" + ", ".join(map(inline_toml, value)) + "]"
    return repr(float(value) + 0.0).removesuffix(".0")  # The sum turns -0.0 into 0.0.


def printable(text: str) -> str:
    """The text with TOML's escapes in the place of line breaks and other control characters."""

    def escape(code: int) -> str:
        return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"

    return "".join(character if character.isprintable() else escape(ord(character)) for character in text)
