"""Remove web page residue from text: HTML entities, tags and domain names."""

import html
import re

# An image's alternative text may name a food, so such a tag stays.
_TAG = re.compile(
    r"</?(?:b|i|em|strong|span|p|br|u|li|ul|sup|img(?![^<>]{0,200}alt=))\b[^<>]{0,200}>",
    re.IGNORECASE,
)
# Misspelt entities, as in "jalape&entilde;o" and "piment&ocute;n".
_BROKEN_ACCENT = re.compile(r"&[a-z]??([a-z])(?:a?cute|tilde|grave|uml|circ|cedil);")
_WEB_ADDRESS = re.compile(r"\b[\w.-]{1,60}\.(?:com|net|org|co\.uk)\b(?!/)")


def strip_markup(text: str) -> str:
    """Decode HTML entities, including misspelt accents, and replace tags with spaces."""
    if "&" in text:
        # Exports often escape a text twice.
        text = _BROKEN_ACCENT.sub(r"\1", html.unescape(html.unescape(text)))
    return _TAG.sub(" ", text) if "<" in text else text


def replace_web_addresses(text: str) -> str:
    """Replace each domain name that has no path with the word "website"."""
    return _WEB_ADDRESS.sub(" website ", text) if "." in text else text
