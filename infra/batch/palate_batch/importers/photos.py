"""Lazy photo sources. A photo is read only when its source is called."""

import posixpath
from dataclasses import dataclass
from urllib.parse import unquote

from palate.common.errors import InvalidInputError
from palate_batch.importers import limits
from palate_batch.importers.files import SourceDirectory, SourceFile

_SUFFIXES = (".webp", ".jpg", ".jpeg", ".png", ".heic")


@dataclass(frozen=True, slots=True)
class LocalPhoto:
    """A photo at the path `reference`, in the directory or archive of the file `catalog`."""

    catalog: SourceFile
    reference: str

    def __call__(self) -> bytes:
        tree = self.catalog.tree
        try:
            name = next(filter(None, map(tree.find, self._list_candidate_paths())), None)
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"{self.reference} cannot be read: {error}.") from None
        if name is None:
            raise InvalidInputError(f"{self.reference} is not in the catalog's folder.")
        return SourceFile(tree, name).read(limits.MAX_PHOTO_BYTES)

    def _list_candidate_paths(self) -> list[str]:
        names = []
        reference = self.reference.replace("\\", "/").removeprefix("file://")
        for path in dict.fromkeys((reference, unquote(reference))):
            if isinstance(self.catalog.tree, SourceDirectory):
                root = f"{self.catalog.tree.root.as_posix()}/"
                path = "/" + path.removeprefix(root) if path.startswith(root) else path
            if not path.startswith("/"):
                names.append(posixpath.join(self.catalog.directory, path))
            # A web site's paths are relative to its root, which site generators keep in one of
            # these directories.
            parents = self.catalog.directory.split("/")
            for depth in range(len(parents) + 1):
                for asset_directory in ("", "static", "public"):
                    names.append(
                        posixpath.join(*parents[:depth], asset_directory, path.lstrip("/"))
                    )
        return list(dict.fromkeys(map(posixpath.normpath, names)))


@dataclass(frozen=True, slots=True)
class RemotePhoto:
    """A photo at an http(s) URL. `allow_private` permits private network addresses."""

    url: str
    allow_private: bool

    def __call__(self) -> bytes:
        from palate_batch.importers import downloads

        is_permitted = downloads.is_unicast if self.allow_private else downloads.is_public
        return downloads.fetch_url(self.url, is_permitted)


def find_sibling_photo(file: SourceFile, stem: str) -> str | None:
    """Return the name of the image called `stem` in the directory of `file`, or None."""
    names = (stem + suffix for suffix in _SUFFIXES)
    return next(
        (name for name in names if file.tree.has_file(posixpath.join(file.directory, name))), None
    )


def is_http_url(reference: str) -> bool:
    """Return whether `reference` starts with http:// or https://."""
    return reference[:8].lower().startswith(("http://", "https://"))
