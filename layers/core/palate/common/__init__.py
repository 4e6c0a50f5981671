"""Errors, base models, text normalisation and array helpers that every layer uses."""
