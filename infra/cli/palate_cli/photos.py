"""`palate photo` and `photo-model`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter, validators

from palate.common.errors import InvalidInputError
from palate.context import AppContext
from palate.image_model.model import FoodDist
from palate.models.account import Account
from palate.models.image_prediction import ImagePrediction
from palate.services.accounts import build_new_diner
from palate.services.photo_search import search_by_photo
from palate_batch.photos.jobs import (
    build_zero_shot_model,
    publish_model,
    rollback_photo_model,
    train_photo_model,
)
from palate_batch.photos.labels import load_default_labels, read_labels
from palate_batch.photos.local_photos import embed_files, find_photo_files, group_photos_by_label
from palate_batch.photos.model import SiglipModel
from palate_cli.input_reporting import EXIT_PARTIAL_SUCCESS, read_labelled_photos
from palate_cli.options import (
    DEFAULT_INSTALLATION,
    InstallationOptions,
    JsonFlag,
    ModelDirectoryOption,
)
from palate_cli.terminal import (
    format_count,
    print_json,
    print_message,
    print_result,
    track_progress,
)
from palate_vision.decode import decode_image
from palate_vision.towers import load_image_encoder

app = App(name="photo-model")


def photo(
    file: Path,
    /,
    *more: Path,
    diner: str | None = None,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=500))] = 5,
    photo_model: ModelDirectoryOption = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> int:
    """Say whether photos show food, which dish, and what in the catalog is like it.

    Uses the installed photo model, or else Palate's own labels. Exits with 3 if some photos could
    not be read, and with 1 if none could.

    Parameters
    ----------
    file
        A photo, or a folder of them.
    more
        Further photos or folders.
    diner
        The id of a diner, to list only the dishes that they may eat.
    limit
        How many similar dishes.
    """
    # Deferred: Powertools is slow to import, and the `photo-model` commands do not need it.
    from palate_functions.schemas.photos import PhotoAnalysis

    paths = _collect_photo_paths([file, *more])
    app_context = where.open()
    requester = (
        app_context.diners.require(diner) if diner else build_new_diner("", Account(created=0))
    )
    model, siglip_model = app_context.photo_model.get(), _create_photo_model(photo_model)
    if model and (not photo_model or model.tower == siglip_model.name):
        encoder = load_image_encoder(app_context.files, model.tower)
    else:
        encoder = siglip_model.encoder
        model = build_zero_shot_model(
            app_context.files, siglip_model, load_default_labels(), track_progress
        )

    unreadable_count, notes = 0, dict[str, None]()
    vectors = embed_files(paths, lambda content: encoder.encode(decode_image(content)))
    for path, vector in zip(paths, vectors, strict=True):
        if isinstance(vector, InvalidInputError):
            unreadable_count += 1
            print_message(f"{path}: {vector}")
            if as_json:
                print_json({"file": _format_path(path), "error": str(vector)})
            continue
        prediction = model.predict(vector)
        search_result = search_by_photo(app_context, requester, prediction, limit, "any")
        report = PhotoAnalysis.from_prediction(model, prediction, search_result).model_dump(
            mode="json"
        )
        if as_json:
            print_json({"file": _format_path(path), **report})
        else:
            print_result(*_describe_photo(_format_path(path), prediction, report))
            notes |= dict.fromkeys(search_result.notes if prediction.is_food else ())
    print_message(*notes)
    return (
        0 if not unreadable_count else 1 if unreadable_count == len(paths) else EXIT_PARTIAL_SUCCESS
    )


@app.command
def install(
    *,
    labels: Path | None = None,
    encoding: str = "utf-8",
    photo_model: ModelDirectoryOption = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Build the photo model and publish it, so that diners can send photos.

    Parameters
    ----------
    labels
        Your own dish names instead of Palate's: one a line, or a sheet with a column of them.
    encoding
        That file's encoding.
    """
    names = read_labels(labels, encoding) if labels else load_default_labels()
    if labels:
        print_message(
            f"Read {format_count(len(names), 'name')}, from {names[0]!r} to {names[-1]!r}."
        )
    app_context, siglip_model = where.open(), _create_photo_model(photo_model)
    _publish_and_report(
        app_context,
        siglip_model,
        build_zero_shot_model(app_context.files, siglip_model, names, track_progress),
        as_json,
    )


@app.command
def train(
    folder: Path,
    /,
    *,
    photo_model: ModelDirectoryOption = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> int:
    """Train a head on labelled photos, and publish the model with those dishes as its labels.

    Exits with 3 if photos were skipped.

    Parameters
    ----------
    folder
        Holds a folder of photos for each dish, named for it.
    """
    dishes, app_context, siglip_model = (
        group_photos_by_label(folder, print_message),
        where.open(),
        _create_photo_model(photo_model),
    )
    photos = read_labelled_photos(dishes, siglip_model)
    _publish_and_report(
        app_context,
        siglip_model,
        train_photo_model(app_context.files, siglip_model, photos, track_progress),
        as_json,
    )
    return EXIT_PARTIAL_SUCCESS if photos.problems else 0


@app.command
def rollback(
    *, where: InstallationOptions = DEFAULT_INSTALLATION, as_json: JsonFlag = False
) -> None:
    """Publish the photo model as it was before the last install or training."""
    snapshot = rollback_photo_model(where.open().files)
    _report_model("Went back to", snapshot.id, FoodDist.open(snapshot), as_json)


def _collect_photo_paths(input_paths: list[Path]) -> list[Path]:

    # A directory without photos stays in the list, to be reported as an unreadable file.
    paths = [
        photo_path for path in input_paths for photo_path in (find_photo_files(path) or [path])
    ]
    if all(path.is_dir() or not path.exists() for path in paths):
        raise InvalidInputError(f"There is no photo at {input_paths[0]}.")
    return paths


def _create_photo_model(directory: Path | None) -> SiglipModel:
    return SiglipModel(directory, print_message)


def _publish_and_report(
    app_context: AppContext, siglip_model: SiglipModel, model: FoodDist, as_json: bool
) -> None:
    _report_model(
        "Published", publish_model(app_context.files, siglip_model, model), model, as_json
    )
    catalog = app_context.catalog.get()
    if catalog and catalog.dishes.has_photo.any() and catalog.manifest.photo_model != model.tower:
        print_message(
            "The catalog's photos were not imported with this model, so similar dishes are found "
            "by their names alone. Import it again to compare photos."
        )


def _report_model(action: str, snapshot_id: str, model: FoodDist, as_json: bool) -> None:
    label_count = len(model.label_classifier.names)
    head = (
        f"a head trained on {model.training_photo_count:,} photos"
        if model.training_photo_count
        else "no head"
    )
    print_message(f"{action} the photo model with {label_count:,} labels and {head}.")
    if as_json:
        print_json(
            {
                "snapshot": snapshot_id,
                "model": model.embedding_space,
                "labels": label_count,
                "trained_on": model.training_photo_count,
            }
        )


def _format_path(path: Path) -> str:
    """Format `path` as valid UTF-8, which a file name need not be."""
    return str(path).encode(errors="replace").decode()


def _describe_photo(
    name: str, prediction: ImagePrediction, report: dict[str, Any]
) -> Iterator[str]:
    labels = [f"{label} {probability:.0%}" for label, probability in prediction.labels.items()]
    yield f"{name}: {', '.join(labels[:3]) or 'not food'}"
    if report["dishes"]:
        yield f"  like: {'; '.join(dish['title'] for dish in report['dishes'])}"
    if calories := report["nutrition"] and report["nutrition"]["amounts"].get("calories"):
        yield "  estimate: {low:g} to {high:g} kcal a serving, likely {likely:g}".format(**calories)
