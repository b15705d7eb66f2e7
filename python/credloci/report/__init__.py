"""The self-contained HTML report of a scan or a fine-mapped locus."""
