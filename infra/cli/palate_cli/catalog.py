"""`palate catalog`"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from palate.bootstrap import create_context_from_environment
from palate.catalog.analysis import analyze_dishes
from palate.catalog.photos import get_thumbnail_key
from palate.catalog.snapshot import Catalog, create_catalog_store
from palate.common.errors import InvalidInputError, NotFoundError
from palate.common.settings import Settings
from palate.ingredients.vocabulary import Vocabulary
from palate.services.menu_updates import rebuild_menus
from palate.storage.blobs import BlobStore
from palate_batch.catalog.jobs import (
    CatalogImportSettings,
    import_catalog,
    rebuild_catalog,
    rollback_catalog,
)
from palate_batch.catalog.poster import build_poster_grid, draw_poster
from palate_batch.catalog.quality_statistics import DataQualityStatistics
from palate_batch.catalog.relaxations import RelaxedDish
from palate_batch.importers import read_catalog, read_text
from palate_batch.importers.export import export_catalog, write_template
from palate_batch.photos.model import SiglipModel
from palate_batch.publisher import SnapshotPublisher
from palate_batch.repair import repair_models
from palate_cli.confirmation import confirm_relaxation, require_confirmation
from palate_cli.input_reporting import get_exit_code
from palate_cli.options import (
    DEFAULT_CATALOG_OPTIONS,
    DEFAULT_INSTALLATION,
    CatalogReadFlags,
    IgnoredInstallationOptions,
    InstallationOptions,
    JsonFlag,
    ModelDirectoryOption,
)
from palate_cli.pruning import prune_after_import
from palate_cli.summaries import (
    describe_dish,
    describe_health,
    describe_import,
    describe_read_result,
    serialize_dish_analysis,
    serialize_import_result,
)
from palate_cli.terminal import (
    format_count,
    print_json,
    print_message,
    print_result,
    track_progress,
)

app = App(name="catalog")

VocabularyOption = Annotated[
    Path | None,
    Parameter(
        help="A file of your own foods. It is kept with the catalog until you give another; "
        "an empty file removes it."
    ),
]


@app.command
def check(
    file: Path,
    /,
    *,
    vocabulary: Annotated[Path | None, Parameter(help="A file of your own foods.")] = None,
    options: CatalogReadFlags = DEFAULT_CATALOG_OPTIONS,
    where: IgnoredInstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> int:
    """Read a catalog and show each dish's verdicts with their evidence. Stores nothing."""
    parsed_vocabulary = Vocabulary.load(_read_optional_text(vocabulary, options.encoding) or "")
    read_result, statistics = read_catalog(file, options), DataQualityStatistics()
    for analysis in analyze_dishes(
        [entry.dish for entry in read_result.entries], parsed_vocabulary
    ):
        statistics.add(analysis)
        if as_json:
            print_json(serialize_dish_analysis(analysis))
        else:
            print_result(describe_dish(analysis))
    sys.stdout.flush()
    print_message(*describe_read_result(read_result, max_items=None), *describe_health(statistics))
    if not read_result.entries:
        raise InvalidInputError(f"{file.name} holds no dish that could be read.")
    return get_exit_code(read_result.problems)


@app.command(name="import")
def import_(
    file: Path,
    /,
    *,
    no_photo_model: bool = False,
    photo_model: ModelDirectoryOption = None,
    keep_photo: tuple[str, ...] = (),
    keep_all_photos: bool = False,
    vocabulary: VocabularyOption = None,
    yes: bool = False,
    options: CatalogReadFlags = DEFAULT_CATALOG_OPTIONS,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> int:
    """Build a snapshot from a file, folder or archive, and publish it.

    Exits with 3 if rows were skipped, and with 1 if it failed and nothing changed.

    Parameters
    ----------
    no_photo_model
        Learn taste from text alone. Photos are still shown, and no model is downloaded.
    keep_photo
        The id of a dish whose photo is used although it does not look like food. Repeat it for
        more. Later imports remember the photo.
    keep_all_photos
        The same for every dish in this file.
    yes
        Do not ask before dropping most of the published dishes.
    """

    def confirm_drop(dropped_count: int, published_count: int) -> None:
        warning = (
            f"This import drops {dropped_count:,} of the {published_count:,} published dishes."
        )
        require_confirmation(warning, yes)

    if no_photo_model and photo_model:
        raise InvalidInputError("Give --photo-model or --no-photo-model, not both.")
    custom_vocabulary, read_result = (
        _read_optional_text(vocabulary, options.encoding),
        read_catalog(file, options),
    )
    all_ids = (entry.dish.id for entry in read_result.entries)
    try:
        environment = where.get_environment()
        app_context = create_context_from_environment(environment)
        model, fan_out = None if no_photo_model else SiglipModel(photo_model, print_message), None
        if model and (queue_url := Settings(environment).photo_queue_url):
            # Deferred: botocore is slow to import, and a local installation does not need it.
            from palate_batch.photos.fan_out import EmbeddingFanOut

            fan_out = EmbeddingFanOut(queue_url, app_context.files, model, print_message)
        settings = CatalogImportSettings(
            source=file.resolve().name,
            model=model,
            fan_out=fan_out,
            keep_photos=frozenset(all_ids if keep_all_photos else keep_photo),
            own_vocabulary=custom_vocabulary,
            confirm_drop=confirm_drop,
        )
        result = import_catalog(app_context.files, read_result.entries, settings, track_progress)
    finally:
        print_message(*describe_read_result(read_result))
    print_message(*describe_import(result))
    print_message(*repair_models(app_context.files))
    prune_after_import(app_context)
    if as_json:
        print_json(serialize_import_result(read_result, result))
    return get_exit_code(read_result.problems)


@app.command
def rebuild(
    *,
    vocabulary: VocabularyOption = None,
    encoding: Annotated[str, Parameter(help="The vocabulary file's encoding.")] = "utf-8",
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Judge the published dishes again if the vocabulary or rules changed, and repair damage."""
    app_context = where.open()
    print_message(*repair_models(app_context.files))
    is_rebuilt = rebuild_catalog(
        app_context.files, _read_optional_text(vocabulary, encoding), track_progress
    )
    if app_context.catalog.get() is None:
        print_message("No catalog is published yet, so there is nothing to rebuild.")
    else:
        print_message(
            "Rebuilt the catalog." if is_rebuilt else "The catalog's verdicts are up to date."
        )
    if menu_count := rebuild_menus(app_context):
        print_message(f"Rebuilt {format_count(menu_count, 'menu')}.")
    if as_json:
        print_json({"rebuilt": is_rebuilt, "menus": menu_count})


@app.command
def rollback(
    *,
    yes: bool = False,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Publish the catalog as it was before the last import.

    Parameters
    ----------
    yes
        Do not ask before removing an allergen or a diet conflict from a dish.
    """
    relaxed_dishes: list[RelaxedDish] | None = []

    def confirm_rollback(dishes: list[RelaxedDish] | None) -> None:
        nonlocal relaxed_dishes
        confirm_relaxation(dishes, yes)
        relaxed_dishes = dishes

    catalog = rollback_catalog(where.open().files, track_progress, confirm_rollback)
    manifest = catalog.manifest
    print_message(f"Went back to {format_count(manifest.dishes, 'dish')} from {manifest.source}.")
    if as_json:
        relaxed = None if relaxed_dishes is None else [dish._asdict() for dish in relaxed_dishes]
        print_json({"snapshot": catalog.id, "dishes": manifest.dishes, "relaxed": relaxed})


@app.command
def export(file: Path, /, *, where: InstallationOptions = DEFAULT_INSTALLATION) -> None:
    """Write the published catalog to a .csv or .jsonl file that imports again unchanged."""
    files = where.open().files
    snapshot = _require_published_catalog(files)

    def read_photo(photo_id: str) -> bytes:
        content = files.read(get_thumbnail_key(photo_id))
        if content is None:
            raise NotFoundError(
                f"The stored photo {photo_id} is missing. Import the catalog again."
            )
        return content

    export_catalog(snapshot.dishes, read_photo, file)
    print_message(f"Wrote {format_count(len(snapshot.dishes), 'dish')} to {file}.")
    if custom_vocabulary := snapshot.custom_vocabulary:
        vocabulary_path = file.with_name(f"{file.stem}-vocabulary.txt")
        vocabulary_path.write_text(custom_vocabulary, "utf-8")
        print_message(
            f"Your own foods are in {vocabulary_path}; elsewhere, import with --vocabulary."
        )


@app.command(name="map")
def map_(
    file: Path | None = None,
    /,
    *,
    cells: Annotated[int | None, Parameter(validator=validators.Number(gte=2, lte=64))] = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Draw the published catalog as a map, on which dishes that are alike lie close together.

    Parameters
    ----------
    file
        A .jpg, .png or .webp file to write. By default map.jpg, or none with --json.
    cells
        How many across and down. Each shows one dish. By default 24, or fewer for a small catalog.
    """
    file = file or (None if as_json else Path("map.jpg"))
    if file and file.suffix.lower() not in (".jpg", ".jpeg", ".png", ".webp"):
        raise InvalidInputError(f"{file} must end in .jpg, .png or .webp.")
    if file and not file.parent.is_dir():
        raise InvalidInputError(f"There is no folder {file.parent} to write the map in.")
    files = where.open().files
    snapshot = _require_published_catalog(files)
    grid = build_poster_grid(snapshot, cells)
    if file:
        draw_poster(files, snapshot, grid, track_progress).save(file)
        print_message(f"Wrote {format_count(int((grid >= 0).sum()), 'dish')} to {file}.")
    if as_json:
        ids = [
            [snapshot.dishes.get_dish(row).id if row >= 0 else None for row in line]
            for line in grid
        ]
        print_json({"cells": ids})


@app.command
def template(file: Path = Path("catalog.csv"), /) -> None:
    """Write a starter sheet to fill in."""
    write_template(file)
    print_message(f"Wrote {file}. Fill it in, then run: palate catalog check {file}")


def _require_published_catalog(files: BlobStore) -> Catalog:
    return Catalog(SnapshotPublisher(create_catalog_store(files)).require_current())


def _read_optional_text(file: Path | None, encoding: str) -> str | None:
    return None if file is None else read_text(file, encoding)
