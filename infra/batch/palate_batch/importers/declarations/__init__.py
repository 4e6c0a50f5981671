"""Parsers for the text of allergen declarations: words, legend codes and warnings."""
