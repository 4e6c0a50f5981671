"""Catalog import and export. Parsers load lazily, since `palate --help` imports this package."""

from pathlib import Path

from palate_batch.importers.options import ReadOptions
from palate_batch.importers.results import CatalogReadResult, DishEntry, ImportProblem
from palate_batch.importers.text import read_text

__all__ = [
    "CatalogReadResult",
    "DishEntry",
    "ImportProblem",
    "ReadOptions",
    "read_catalog",
    "read_text",
]


def read_catalog(path: Path, options: ReadOptions) -> CatalogReadResult:
    """Read a file, directory or archive. Raise `InvalidInputError` if none of it is readable."""
    from palate_batch.importers import catalog

    return catalog.read_dishes(path, options)
