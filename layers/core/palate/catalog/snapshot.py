"""Reads and writes a catalog snapshot."""

from functools import cached_property

from palate.catalog.dish_table import DishTable
from palate.catalog.taste_encoder import TasteEncoder
from palate.common.arrays import Columns, Floats
from palate.common.base_models import StoredModel
from palate.common.errors import NotFoundError
from palate.models.data_quality import DataQualityReport, IssueSummary
from palate.models.dish import Dish
from palate.models.nutrients import Nutrient
from palate.storage.blobs import BlobStore
from palate.storage.checksums import translate_parse_errors
from palate.storage.snapshots import Snapshot, SnapshotStore

VOCABULARY_FILE = "vocabulary.txt"
_COMMON_COLUMNS = (
    *("keys", "verdicts", "courses", "has_photo", "percentiles"),
    *("vectors", "dishes_spans"),
)
# The files of snapshots whose manifests list none. The first group is required.
_LEGACY_FILE_GROUPS = tuple(
    frozenset(name if "." in name else f"{name}.npy" for name in group.split())
    for group in (
        "keys verdicts courses has_photo fully_read unmeasured_salt percentiles firm_amounts "
        "vectors dishes dishes_spans evidence evidence_spans traits traits_spans vocabulary.txt "
        "encoder_terms encoder_text_axes encoder_text_mean encoder_photo_axes encoder_photo_mean "
        "encoder_photo_from_text",
        "term_hashes term_spans term_rows",
        "calendar prices minutes map_points departed departed_keys departed_vectors "
        "kept-photos.txt",
    )
)


class CatalogManifest(StoredModel):
    """The metadata of a catalog snapshot."""

    # The name of the file that the dishes came from.
    source: str
    dishes: int
    nutrients: tuple[Nutrient, ...]
    # The hash of the vocabulary and rules that produced the derived columns.
    rules: str
    photo_model: str | None = None
    sample: bool = False


class Catalog:
    """A catalog snapshot, whose columns are loaded on demand."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.id = snapshot.id
        self.snapshot = snapshot
        snapshot.expect_legacy_files(_LEGACY_FILE_GROUPS)
        self.manifest = snapshot.read_metadata(CatalogManifest)
        self.dishes = DishTable(snapshot.read_column, self.manifest.nutrients, snapshot.read_span)

    @cached_property
    def prefetched_dishes(self) -> DishTable:
        """The dish table, after fetching the commonly used columns in one batch."""
        self.snapshot.fetch(_COMMON_COLUMNS, span_names=["dishes"])
        return self.dishes

    def read_source_dishes(self) -> list[Dish]:
        """Return the dishes in source order from the `dishes` column alone, for a rebuild."""
        lines = self.snapshot.read_column("dishes").tobytes().splitlines()
        with self.snapshot.detect_damage("dishes.npy"), translate_parse_errors():
            return [Dish.model_validate_json(line) for line in lines]

    @property
    def custom_vocabulary(self) -> str:
        """The operator's additions to the vocabulary."""
        return self.snapshot.read_text(VOCABULARY_FILE)

    @cached_property
    def encoder(self) -> TasteEncoder:
        """The taste encoder that was fitted to this catalog."""
        return TasteEncoder(
            *(self.snapshot.read_column(f"encoder_{name}") for name in TasteEncoder._fields)
        )

    @property
    def map_points(self) -> Floats | None:
        """Each dish's coordinates in the unit square, or None for a first-release snapshot."""
        try:
            return self.snapshot.read_column("map_points")
        except NotFoundError:
            return None

    @property
    def kept_photos(self) -> frozenset[str]:
        """The ids of the photos that the operator keeps although the food filter rejects them."""
        try:
            return frozenset(self.snapshot.read_text("kept-photos.txt").split())
        except NotFoundError:
            return frozenset()

    @cached_property
    def quality_report(self) -> DataQualityReport | None:
        """The data quality report, or None for a snapshot of the first two releases."""
        try:
            text = self.snapshot.read_text("checkup.json")
        except NotFoundError:
            return None
        with self.snapshot.detect_damage("checkup.json"), translate_parse_errors():
            return DataQualityReport.parse(text)

    @property
    def rejected_photos(self) -> IssueSummary | None:
        """The photos that the import rejected. A rebuild cannot recompute them."""
        return self.quality_report.rejected_photos if self.quality_report else None


def create_catalog_store(blob_store: BlobStore) -> SnapshotStore:
    """Create the store of catalog snapshots in `blob_store`."""
    return SnapshotStore(blob_store, "catalog", Catalog)


def write_catalog(
    blob_store: BlobStore,
    manifest: CatalogManifest,
    columns: Columns,
    custom_vocabulary: str,
    kept_photos: frozenset[str],
    quality_report: DataQualityReport,
) -> str:
    """Write a new catalog snapshot and return its id."""
    texts = {
        VOCABULARY_FILE: custom_vocabulary,
        "kept-photos.txt": "\n".join(sorted(kept_photos)),
        "checkup.json": quality_report.model_dump_json(),
    }
    return create_catalog_store(blob_store).write(manifest, columns, texts)
