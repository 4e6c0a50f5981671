"""The resolver for this package's routes."""

from palate_functions.http.resolver import ApiResolver

handler = ApiResolver()
