"""Errors that several readers raise."""

from pathlib import Path

from credloci.errors import InputError


def build_read_error(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read: {error.strerror or error}")
