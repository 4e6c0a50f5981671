"""Import tables of past ratings and orders."""
