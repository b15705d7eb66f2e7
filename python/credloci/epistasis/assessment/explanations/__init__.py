"""The verdicts, and the checks of each significant model against its usual explanations."""
