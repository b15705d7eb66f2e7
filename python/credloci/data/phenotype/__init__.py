"""Phenotype and attribute columns: categories, measurements and their coding."""
