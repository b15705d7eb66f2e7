"""Relatedness: the kinship of the samples, and the correlation of their residuals."""
