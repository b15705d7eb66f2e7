"""Fine-mapping many loci against one genotype panel."""
