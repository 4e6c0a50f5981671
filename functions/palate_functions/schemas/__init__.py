"""Request and response models. Their docstrings and descriptions appear in the OpenAPI document."""
