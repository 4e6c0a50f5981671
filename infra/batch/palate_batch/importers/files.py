"""Access to a catalog's files, confined to its directory or archive."""

import io
import os
import posixpath
import threading
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import limits
from palate_batch.importers.text import decode_text, iter_text_lines

_CORRUPTION_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


class SourceDirectory:
    """A directory of source files. Paths that resolve outside `root` are rejected."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def list_names(self) -> list[str]:
        """List the sorted relative paths of all visible files."""
        names: list[str] = []
        for directory, subdirectories, files in os.walk(self.root):
            subdirectories[:] = filter(_is_visible, subdirectories)
            relative_directory = Path(directory).relative_to(self.root)
            names += [(relative_directory / name).as_posix() for name in files if _is_visible(name)]
            _check_file_count(len(names), self.root.name)
        return sorted(names)

    def get_label(self, name: str) -> str:
        """Return the label of the file `name` for messages."""
        return name

    def get_relative_name(self, path: Path) -> str:
        """Return `path` relative to the root, in POSIX form."""
        return Path(os.path.relpath(path.resolve(), self.root)).as_posix()

    def has_file(self, name: str) -> bool:
        """Return whether an entry called `name` exists."""
        return os.path.lexists(self.root / name)

    def find(self, name: str) -> str | None:
        """Return a file's actual name, ignoring case as Windows does, or None if it is missing."""
        if os.path.isfile(self._resolve_within_root(name)):  # noqa: PTH113 (False for a name too long)
            return name
        real_path = self.root
        for part in Path(name).parts:
            entries = os.listdir(real_path) if real_path.is_dir() else []  # noqa: PTH208
            match = next(
                (
                    other
                    for other in entries
                    if _normalize_file_name(other) == _normalize_file_name(part)
                ),
                None,
            )
            if match is None:
                return None
            real_path = self._resolve_within_root(str(real_path / match))
        return str(real_path.relative_to(self.root)) if real_path.is_file() else None

    def open(self, name: str) -> IO[bytes]:
        """Open the regular file `name` for binary reading."""
        path = self._resolve_within_root(name)
        if not path.is_file():
            raise InvalidInputError(f"{name} is not a regular file.")
        return path.open("rb")

    def _resolve_within_root(self, name: str) -> Path:
        path = Path(os.path.realpath(self.root / name))
        if not path.is_relative_to(self.root):
            raise InvalidInputError(f"{name} lies outside the catalog's folder.")
        return path


class SourceArchive:
    """A zip file of source files, which is never extracted to disk."""

    def __init__(self, file: "SourceFile") -> None:
        self.file = file
        self._lock = threading.Lock()
        outer = file.tree if isinstance(file.tree, SourceArchive) else None
        if outer and isinstance(outer.file.tree, SourceArchive):
            raise TooLargeError(f"{file.label} is an archive in an archive in an archive.")
        with _translate_read_errors(file.label):
            members = self._get_zip_file().infolist()
        _check_file_count(len(members), file.label)
        self.members = {
            member.filename.replace("\\", "/"): member for member in members if not member.is_dir()
        }
        compressed_bytes = sum(member.compress_size for member in members)
        self._remaining_bytes = limits.BASE_UNPACKED_BYTES + limits.MAX_COMPRESSION_RATIO * min(
            compressed_bytes, file.get_size()
        )
        # Nested archives share the outer archive's size budget, or nesting would multiply it.
        (outer or self)._consume_size_budget(sum(member.file_size for member in members))

    def list_names(self) -> list[str]:
        """List the sorted names of all visible members."""
        return sorted(name for name in self.members if all(map(_is_visible, name.split("/"))))

    def get_label(self, name: str) -> str:
        """Return the label of the member `name` for messages."""
        return f"{self.file.label}/{name}"

    def has_file(self, name: str) -> bool:
        """Return whether a member is called exactly `name`."""
        return name in self.members

    def find(self, name: str) -> str | None:
        """Find a member's actual name, ignoring case. Return None if it is missing."""
        if name.startswith("../"):
            raise InvalidInputError(f"{name} lies outside the catalog's archive.")
        return (
            name
            if name in self.members
            else self._by_normalized_name.get(_normalize_file_name(name))
        )

    def open(self, name: str) -> IO[bytes]:
        """Open the member `name`, which must be unencrypted, and stored or deflated."""
        member = self.members[name]
        if member.flag_bits & 1:
            raise InvalidInputError(
                f"{self.get_label(name)} needs a password. Unpack the archive first."
            )
        # For other compression methods, zipfile does not bound the output of one read.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InvalidInputError(
                f"{self.get_label(name)} has an unusual compression. Unpack it first."
            )
        with self._lock:
            return self._get_zip_file().open(member)

    @cached_property
    def _by_normalized_name(self) -> dict[str, str]:
        return {_normalize_file_name(name): name for name in self.members}

    def _get_zip_file(self) -> zipfile.ZipFile:
        tree = self.file.tree
        if isinstance(tree, SourceArchive):
            return _open_nested_zip(self.file)
        return _open_top_level_zip(self.file, tree.root / self.file.name)

    @property
    def is_over_size_limit(self) -> bool:
        """Return whether the unpacked size, including nested archives, exceeds the budget."""
        return self._remaining_bytes < 0

    def _consume_size_budget(self, unpacked_bytes: int) -> None:
        self._remaining_bytes -= unpacked_bytes
        if self.is_over_size_limit:
            raise TooLargeError(
                f"{self.file.label} unpacks to more than {limits.MAX_COMPRESSION_RATIO} "
                "times its size."
            )


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file in a source directory or archive."""

    tree: SourceDirectory | SourceArchive
    name: str
    # True if the operator named the file, which must then contain dishes. A file found in a
    # directory need not.
    is_explicit: bool = True

    @classmethod
    def from_path(cls, path: Path) -> "SourceFile":
        """Create an explicit source file, whose references are confined to its directory."""
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InvalidInputError(f"{path} {problem}.")
        real_path = path.resolve()
        return cls(SourceDirectory(real_path.parent), real_path.name)

    @property
    def label(self) -> str:
        """Return the file's label for messages."""
        return self.tree.get_label(self.name)

    @property
    def directory(self) -> str:
        """Return the parent directory, relative to the root of `tree`."""
        return posixpath.dirname(self.name)

    @property
    def stem(self) -> str:
        """Return the base name without its suffix."""
        return posixpath.splitext(posixpath.basename(self.name))[0]

    @property
    def suffix(self) -> str:
        """Return the lower-case suffix, including the dot."""
        return posixpath.splitext(self.name)[1].lower()

    def get_size(self) -> int:
        """Return the file's size in bytes."""
        with self.open_stream() as stream:
            return stream.seek(0, os.SEEK_END)

    @contextmanager
    def open_stream(self) -> Iterator[IO[bytes]]:
        """Open the file for binary reading, translating errors to `InvalidInputError`."""
        with _translate_read_errors(self.label), self.tree.open(self.name) as stream:
            yield stream

    def read(self, max_bytes: int) -> bytes:
        """Return the file's content. Raise `TooLargeError` if it exceeds `max_bytes`."""
        content = io.BytesIO()
        with self.open_stream() as stream:
            while chunk := stream.read(limits.MB):
                if content.write(chunk) and content.tell() > max_bytes:
                    raise TooLargeError(f"{self.label} is larger than {max_bytes // limits.MB} MB.")
        return content.getvalue()

    def read_text(self, encoding: str, max_bytes: int) -> str:
        """Return the file's text. Raise `TooLargeError` if it exceeds `max_bytes`."""
        return decode_text(self.read(max_bytes), self.label, encoding)

    def iter_lines(self, encoding: str) -> Iterator[str]:
        """Yield the file's decoded lines."""
        with self.open_stream() as stream:
            yield from iter_text_lines(stream, self.label, encoding)


# Archives are opened on demand, and few stay open: Tandoor writes one for each recipe.
@lru_cache(maxsize=4)
def _open_nested_zip(file: SourceFile) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(file.read(limits.MAX_DOCUMENT_BYTES)))


@lru_cache(maxsize=4)
def _open_top_level_zip(file: SourceFile, path: Path) -> zipfile.ZipFile:
    file.tree.open(file.name).close()  # Rejects a symlink that leaves the directory.
    return zipfile.ZipFile(path)


@contextmanager
def _translate_read_errors(label: str) -> Iterator[None]:
    try:
        yield
    except _CORRUPTION_ERRORS as error:
        raise InvalidInputError(
            f"{label} is damaged, or not what its name says: {error}."
        ) from None
    except OSError as error:
        raise InvalidInputError(f"{label} cannot be read: {error.strerror or error}.") from None


def _check_file_count(file_count: int, label: str) -> None:
    if file_count > limits.MAX_FILES:
        raise TooLargeError(f"{label} holds more than {limits.MAX_FILES:,} files.")


def _is_visible(name: str) -> bool:
    """Return False for hidden files, and for those that editors and tools generate."""
    return name == "." or not name.startswith((".", "~$", "__MACOSX", "node_modules"))


def _normalize_file_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
