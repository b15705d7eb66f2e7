"""Readers of genotypes, summary statistics, LD matrices and other input files."""
