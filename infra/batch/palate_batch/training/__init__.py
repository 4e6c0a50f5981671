"""Training of the collaborative (crowd) model."""
