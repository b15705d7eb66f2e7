"""Grouping a scan's models by the loci of their SNPs."""
