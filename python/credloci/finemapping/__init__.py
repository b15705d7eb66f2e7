"""Bayesian fine-mapping from summary statistics and LD."""
