"""The note that a dish keeps in place of an impossible amount.

The note is the only stored trace of the amount. It survives an export and a rebuild, so the
catalog's report reads it back.
"""

import re
from collections.abc import Iterable

_NOTE = re.compile(
    r"([\w ]+): unknown, as the source's figure (is impossible|contradicts another)(?: \((.+)\))?\."
)


def format_reason(amount_text: str) -> str:
    """Return the end of the note, for an `amount_text` such as "31,000 kcal a serving"."""
    return f"is impossible ({amount_text})"


def list_impossible_amounts(notes: Iterable[str]) -> list[str]:
    """Return a reason for each amount that the import discarded as impossible or contradictory."""
    matches = (match.groups() for match in map(_NOTE.fullmatch, notes) if match)
    return [
        f"{name[0].lower()}{name[1:]}: {amount_text or 'the stated amount'} {verdict}"
        for name, verdict, amount_text in matches
    ]
