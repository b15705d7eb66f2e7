"""The JSON header of every stored file. docs/stored-files.md gives the formats."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from credloci import _native
from credloci.errors import CredlociError, InputError

FORMAT_VERSION = 2
_STRING_OR_INFINITY = re.compile(r'("(?:[^"\\]|\\.)*")|Infinity')

Header = dict[str, Any]


def dumps(kind: str, content: Header) -> str:
    format_fields = {
        "format": f"credloci {kind}",
        "version": FORMAT_VERSION,
        "writer": _native.VERSION,
    }
    text = json.dumps(format_fields | content, separators=(",", ":"))
    # JSON has no literal for infinity, but a number that overflows is parsed as infinity.
    return _STRING_OR_INFINITY.sub(lambda match: match[1] or "1e999", text)


def loads(text: str | bytes, kind: str, path: Path) -> Header:
    header: Header = json.loads(text)
    if header["format"] != f"credloci {kind}":
        raise InputError(f"{path} is a {header['format']}, not a {kind}")
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {header['version']}, from credloci {header['writer']}; "
            f"this release reads up to {FORMAT_VERSION}, so upgrade it"
        )
    if header["version"] == 1 and kind in ("scan", "checkpoint"):
        # Version 1 had no other ranking.
        header["settings"]["rank_by"] = "gain"
    return header


@contextmanager
def translate_read_errors(path: Path, hint: str) -> Iterator[None]:
    """Convert any failure to `InputError`, because a corrupt file can raise any exception."""
    try:
        yield
    except CredlociError, MemoryError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"{path} is truncated or corrupt ({cause}); {hint}") from None
