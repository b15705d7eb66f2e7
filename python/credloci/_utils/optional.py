"""Importing optional dependencies."""

from importlib import import_module
from typing import Any

from credloci.errors import InputError


def import_extra(module: str, feature: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{feature} needs the package {module}: pip install {module}") from None
