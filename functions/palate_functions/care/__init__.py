"""Dietitians, their grants and limits, and medical records."""

from palate_functions.care import dietitians, medical_records, restrictions
from palate_functions.care.function import handler

__all__ = ["dietitians", "handler", "medical_records", "restrictions"]
