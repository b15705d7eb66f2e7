"""Readers of kinship matrices and of lists of related pairs."""
