"""The HTTP layer that the handlers share: routing, authorisation, errors and encoding."""
