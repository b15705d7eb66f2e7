"""The effective number of tests in a search of pairs of linked SNPs."""
