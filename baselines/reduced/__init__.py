"""Controllers for the reduced models."""
