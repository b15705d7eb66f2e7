"""Epistasis: scores of SNP combinations, searches over them, and assessment of the results."""
