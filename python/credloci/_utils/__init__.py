"""Argument validation, logging, progress bars and frame helpers that every layer uses."""
