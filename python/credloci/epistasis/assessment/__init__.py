"""Assessment of the models in a scan's top lists: p-values, posteriors and verdicts."""
