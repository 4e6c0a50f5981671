"""Evaluation of the models on an operator's own data."""
