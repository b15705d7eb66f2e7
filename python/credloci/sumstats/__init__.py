"""Summary statistics: from the columns that GWAS programs write to z-scores."""
