"""The entities that are stored or passed between layers."""
