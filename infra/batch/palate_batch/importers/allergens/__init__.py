"""Allergen declarations of records, from columns, checkboxes and separate sheets."""
