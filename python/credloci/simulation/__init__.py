"""Penetrance models, simulated case-control cohorts, and power studies of the scoring criteria."""
