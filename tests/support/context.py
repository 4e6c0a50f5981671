"""Replaces a dependency of a context that handlers and fixtures already hold."""


def override_context(app_context, **fields):
    """Set `fields` on the frozen `app_context` in place."""
    for name, value in fields.items():
        assert hasattr(app_context, name), name
        object.__setattr__(app_context, name, value)
