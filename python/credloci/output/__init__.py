"""Display and file output that all result types share."""
