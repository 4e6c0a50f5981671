"""Parse a dish's ingredients, and derive its allergen and diet verdicts."""
