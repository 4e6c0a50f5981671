"""Build a catalog snapshot from imported dishes, or rebuild one from an older snapshot."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from palate.catalog.analysis import DishAnalysis, analyze_dishes, compute_rules_hash
from palate.catalog.columns import ColumnBuilder
from palate.catalog.dish_table import compute_dish_key
from palate.catalog.snapshot import Catalog, CatalogManifest, write_catalog
from palate.catalog.taste_encoder import TasteEncoder, TermBags
from palate.common.arrays import Columns, Floats
from palate.ingredients.avoidance import map_avoidable_names
from palate.ingredients.vocabulary import Vocabulary
from palate.models.dish import Dish
from palate.storage.blobs import BlobStore
from palate.storage.faults import DamagedSnapshotError
from palate_batch.catalog.encoder_fitting import fit_taste_encoder
from palate_batch.catalog.photo_import import PhotoImportResult
from palate_batch.catalog.quality_statistics import DataQualityStatistics
from palate_batch.catalog.recovery import read_cached_photos
from palate_batch.catalog.removed_dishes import build_removed_dish_columns
from palate_batch.catalog.tsne import compute_map_points, get_map_points
from palate_batch.progress import ProgressTracker


def build_snapshot(
    blob_store: BlobStore,
    photo_result: PhotoImportResult,
    custom_vocabulary: str,
    source: str,
    sample: bool,
    track: ProgressTracker,
    previous: Catalog | None = None,
) -> tuple[str, DataQualityStatistics]:
    """Write the snapshot that succeeds `previous`, and return its id and quality statistics.

    `source` and `sample`, which marks the sample catalog, are recorded in the manifest.
    """
    vocabulary, bags, statistics = (
        Vocabulary.load(custom_vocabulary),
        TermBags(),
        DataQualityStatistics(),
    )

    def record_analysis(analysis: DishAnalysis) -> None:
        bags.add(analysis.dish, analysis.assessment.listed_foods)
        statistics.add(analysis)

    builder = _analyze_into_columns(photo_result.dishes, vocabulary, track, record_analysis)
    encoder, vectors = fit_taste_encoder(bags, photo_result.vectors, photo_result.has_vector)
    keys = np.array([compute_dish_key(dish.id) for dish in photo_result.dishes], np.uint64)
    columns = chain(
        builder.build_columns(vectors, map_avoidable_names(vocabulary)),
        _iter_taste_columns(encoder, compute_map_points(vectors[np.argsort(keys)])),
        build_removed_dish_columns(previous, keys, encoder),
    )
    manifest = CatalogManifest(
        source=source,
        dishes=len(photo_result.dishes),
        nutrients=builder.nutrients,
        rules=compute_rules_hash(),
        photo_model=photo_result.model,
        sample=sample,
    )
    report = statistics.build_report(photo_result.rejected.summary)
    return write_catalog(
        blob_store, manifest, columns, custom_vocabulary, photo_result.kept_photo_ids, report
    ), statistics


def rebuild_snapshot(
    blob_store: BlobStore,
    previous: Catalog,
    dishes: list[Dish],
    custom_vocabulary: str,
    track: ProgressTracker,
) -> str:
    """Write a snapshot of the `dishes` of `previous` with current verdicts, and return its id.

    The taste vectors are kept if they are intact, and otherwise fitted again.
    """
    try:
        vectors = previous.dishes.vectors[previous.dishes.source_order]
        keys, encoder, points = previous.dishes.keys, previous.encoder, get_map_points(previous)
        rejected_photos, kept_photos = previous.rejected_photos, previous.kept_photos
    except DamagedSnapshotError:
        photo_result, manifest = read_cached_photos(blob_store, previous, dishes), previous.manifest
        return build_snapshot(
            blob_store,
            photo_result,
            custom_vocabulary,
            manifest.source,
            manifest.sample,
            track,
            previous,
        )[0]
    vocabulary, statistics = Vocabulary.load(custom_vocabulary), DataQualityStatistics()
    builder = _analyze_into_columns(dishes, vocabulary, track, statistics.add)
    columns = chain(
        builder.build_columns(vectors, map_avoidable_names(vocabulary)),
        _iter_taste_columns(encoder, points),
        build_removed_dish_columns(previous, keys, encoder),
    )
    manifest = previous.manifest.model_copy(
        update={"rules": compute_rules_hash(), "nutrients": builder.nutrients}
    )
    report = statistics.build_report(rejected_photos)
    return write_catalog(blob_store, manifest, columns, custom_vocabulary, kept_photos, report)


def _iter_taste_columns(encoder: TasteEncoder, points: Floats) -> Columns:
    yield from ((f"encoder_{name}", array) for name, array in encoder._asdict().items())
    yield "map_points", points


def _analyze_into_columns(
    dishes: Sequence[Dish],
    vocabulary: Vocabulary,
    track: ProgressTracker,
    on_analysis: Callable[[DishAnalysis], None],
) -> ColumnBuilder:
    builder = ColumnBuilder(dishes)
    for analysis in track(analyze_dishes(dishes, vocabulary), len(dishes), "Ingredients"):
        builder.add(analysis)
        on_analysis(analysis)
    return builder
