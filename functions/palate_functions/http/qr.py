"""Encode a link as a QR code for a page to draw."""

from typing import Annotated

import segno
from pydantic import Field

QrRows = Annotated[
    list[str], Field(description='The rows of the QR code of `url`: "1" for dark, and no margin.')
]


def encode_qr_rows(url: str) -> QrRows:
    """Return the QR code of `url` as rows of "0" and "1"."""
    # The mask is fixed, because choosing the best one takes longer than the rest of a request.
    return ["".join(map(str, row)) for row in segno.make_qr(url, mask=2).matrix]
