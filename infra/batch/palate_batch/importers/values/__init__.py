"""Parsers for single cells: text, lists, numbers, nutrients, prices and dates."""
