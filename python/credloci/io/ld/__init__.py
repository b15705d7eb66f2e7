"""Readers of the LD matrix formats."""
