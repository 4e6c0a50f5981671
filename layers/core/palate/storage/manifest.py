"""The manifest of a snapshot, which lists its files."""

from io import BytesIO
from typing import Any, Self

from pydantic_core import from_json

from palate.common.base_models import StoredModel
from palate.storage.checksums import (
    FileChecksum,
    IntegrityError,
    add_checksum,
    strip_checksum,
    translate_parse_errors,
)

MANIFEST_FILE = "manifest.json"
RECOVERY_FILE = "recovery.json"


class SnapshotManifest(StoredModel):
    """A snapshot's metadata, and the checksum of each of its files."""

    # In formats 1 and 2, the manifest is the metadata alone.
    format: int = 3
    # The `StoredModel` that describes the catalog, collaborative model or image model.
    metadata: dict[str, Any]
    # None for formats 1 and 2.
    files: dict[str, FileChecksum] | None

    @classmethod
    def decode(cls, content: bytes) -> Self:
        """Verify and parse a manifest file of any format. Raises `IntegrityError` for damage."""
        with translate_parse_errors():
            if (document := strip_checksum(content)) is not None:
                return cls.parse(document)
            metadata = from_json(content)
            if "files" in metadata or metadata["format"] not in (1, 2):
                raise IntegrityError("has no checksum")
            return cls(metadata=metadata, files=None)


class RecoveryRecord(StoredModel):
    """A second copy of a snapshot's manifest and text files, which cannot be recomputed."""

    metadata: dict[str, Any]
    columns: dict[str, FileChecksum]
    texts: dict[str, str]

    def render_files(self) -> dict[str, bytes]:
        """Return every file of the snapshot that is not a column, with the manifest last."""
        contents = {name: text.encode() for name, text in self.texts.items()}
        contents[RECOVERY_FILE] = add_checksum(self)
        checksums = {
            name: FileChecksum.compute(BytesIO(content)) for name, content in contents.items()
        }
        manifest = SnapshotManifest(metadata=self.metadata, files=self.columns | checksums)
        return contents | {MANIFEST_FILE: add_checksum(manifest)}
