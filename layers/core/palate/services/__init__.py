"""Use cases: the only code that combines repositories and algorithms."""
