"""Readers of the genotype formats, and the filters that apply to them."""
