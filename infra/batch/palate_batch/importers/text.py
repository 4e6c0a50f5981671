"""Decode a file's bytes to text. All readers use this module."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import limits


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """Return the text of `path`. Raise `InvalidInputError` if it cannot be read or decoded."""
    try:
        return decode_text(path.read_bytes(), path.name, encoding)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from None


def decode_text(content: bytes, name: str, encoding: str) -> str:
    """Decode `content`. `name` identifies the file in error messages."""
    return "".join(
        iter_text_lines(io.BytesIO(content), name, encoding, max_line_length=len(content))
    )


def iter_text_lines(
    stream: IO[bytes], name: str, encoding: str, max_line_length: int = limits.MAX_LINE_CHARACTERS
) -> Iterator[str]:
    """Yield the lines of `stream` with normalised line endings, and then close it."""
    try:
        with stream, io.TextIOWrapper(stream, encoding) as text:
            while line := text.readline(max_line_length + 1):
                if len(line) > max_line_length:
                    raise TooLargeError(
                        f"{name} has a line of more than {max_line_length:,} characters."
                    )
                if "\0" in line:
                    raise UnicodeError
                # Concatenated files also have byte-order marks in the middle.
                yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise InvalidInputError(
            f"{name} is not {encoding} text. Save it as UTF-8, or name its encoding with "
            "--encoding: Excel on Windows writes cp1252, or utf-16 for Unicode text."
        ) from None
    except LookupError:
        raise InvalidInputError(
            f'--encoding "{encoding}" is unknown. Try cp1252 or utf-16.'
        ) from None
