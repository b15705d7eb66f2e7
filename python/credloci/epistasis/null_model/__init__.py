"""The model without interactions, against which a scan ranks and tests its models."""
