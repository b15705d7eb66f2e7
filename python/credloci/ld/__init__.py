"""LD matrices, and their computation from genotypes."""
