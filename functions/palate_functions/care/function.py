"""The resolver for this package's routes."""

from palate_functions.http.resolver import ApiResolver

# A medical record can be large.
handler = ApiResolver(max_body_bytes=4 * 1024 * 1024)
