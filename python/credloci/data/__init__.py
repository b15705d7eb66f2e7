"""A data set: its genotypes, variants, samples and traits."""
