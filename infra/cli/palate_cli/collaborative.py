"""`palate ratings import`, `train` and `recommend`"""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter, validators

from palate.common.errors import InvalidInputError
from palate.models.dish import Course
from palate.models.meal_context import normalize_context
from palate.recommender.query import RecommendationQuery
from palate_batch.newsletter import write_recommendations
from palate_batch.ratings.scales import RatingScale
from palate_cli.input_reporting import describe_problems, get_exit_code, read_ratings_table
from palate_cli.options import (
    DEFAULT_INSTALLATION,
    DEFAULT_RATINGS_OPTIONS,
    InstallationOptions,
    JsonFlag,
    RatingsReadFlags,
    ScaleOption,
    SeedOption,
)
from palate_cli.terminal import format_count, format_list, print_json, print_message, track_progress
from palate_vision.extras import require_extra

if TYPE_CHECKING:
    from palate_batch.ratings.load import RatingsImportResult
    from palate_batch.ratings.table import RatingsTable

ratings = App(name="ratings")


@ratings.command(name="import")
def import_(
    file: Path,
    /,
    *,
    scale: ScaleOption = None,
    remove_misread: bool = False,
    options: RatingsReadFlags = DEFAULT_RATINGS_OPTIONS,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> int:
    """Add a CSV, TSV or XLSX table of ratings or orders to your users' histories.

    Loading a file again corrects its rows and adds what is new. Exits with 3 if rows were skipped.

    Parameters
    ----------
    remove_misread
        Delete the stored orders that match skipped rows, and undated duplicates of dated rows.
    """
    with require_extra("train"):
        from palate_batch.ratings.load import load_ratings

    rating_scale = RatingScale.parse(scale) if scale else None
    table = read_ratings_table(file, options)
    result = load_ratings(where.open(), table, rating_scale, track_progress, remove_misread)
    unknown_dishes = result.unknown_dishes
    lines = [
        *_describe_scale(result.scale, table),
        *describe_problems(result.problems),
        *format_list(
            f"{format_count(len(unknown_dishes), 'dish')} not in the catalog, kept all the same:",
            unknown_dishes,
        ),
        f"Added {format_count(result.added, 'event')} for {format_count(result.diners, 'diner')} "
        f"({result.new_diners:,} new); {result.corrected:,} were corrected, and "
        f"{result.held_already:,} were there already.",
        *_describe_exclusions(result),
        "Run `palate train` to learn from them.",
    ]
    print_message(*lines)
    if as_json:
        print_json(vars(result) | {"columns": table.columns})
    return get_exit_code(result.problems)


def _describe_exclusions(result: "RatingsImportResult") -> Iterator[str]:
    if result.skipped_erased:
        yield (
            f"Skipped {format_count(result.skipped_erased, 'row')} of erased users: a "
            "row loads only "
            "if it is dated after the erasure."
        )
    if result.removed:
        yield f"Removed {format_count(result.removed, 'misread event')}."
    if result.removable:
        yield (
            f"Found {format_count(result.removable, 'stored event')} that an earlier "
            "import may have "
            "misread from these rows. Pass --remove-misread to delete them."
        )


def train(
    *,
    seed: SeedOption = 0,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Learn what the crowd likes and chooses, and publish the parts that beat simple baselines.

    With too little data, or nothing to learn, it says so and the last model goes on serving.
    """
    with require_extra("train"):
        from palate_batch.training.job import run_training_job
        from palate_batch.training.predict import FMConfig

    result = run_training_job(where.open(), FMConfig(seed=seed), track_progress)
    print_message(
        f"Read {format_count(result.answers, 'answer')} from "
        f"{format_count(result.diners, 'diner')}."
    )
    for name, evaluation in result.trials.items():
        print_message(
            f"{name.capitalize()}, from {format_count(evaluation.answers, 'answer')}: "
            f"{evaluation.verdict}."
        )
        if evaluation.errors:
            errors = ", ".join(
                f"{predictor} {error:.4f}" for predictor, error in evaluation.errors.items()
            )
            print_message(f"  Held-out {evaluation.measure}: {errors}")
    if result.snapshot:
        print_message(f"Published the crowd model {result.snapshot}.")
    else:
        print_message("Nothing was published; recommendations stay as they were.")
    if as_json:
        print_json({"published": result.snapshot is not None, **result._asdict()})


def recommend(
    file: Annotated[Path, Parameter(name=["file", "--output", "-o"])] = Path("recommendations.csv"),
    *,
    everyone: Annotated[bool, Parameter(name="--all")] = False,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 10,
    course: str | None = None,
    new: bool = False,
    day: date | None = None,
    context: tuple[str, ...] = (),
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Write each diner's best dishes to a file, as for a newsletter.

    Parameters
    ----------
    file
        A .csv or .jsonl file.
    everyone
        For all diners; required.
    limit
        How many dishes a diner.
    course
        Meals, unless this says otherwise.
    new
        Leave out the dishes that a diner has rated or chosen.
    day
        When the dishes are to be served, as in 2027-01-11; today by default.
    context
        The occasion, as name=value: meal_time=dinner, weather=cold.
    """
    if not everyone:
        raise InvalidInputError("Pass --all. One diner's recommendations come from the API.")
    try:
        meal_context = normalize_context(dict(pair.split("=", 1) for pair in context))
    except ValueError:
        raise InvalidInputError(
            "--context takes a short name=value, such as weather=cold."
        ) from None
    courses: dict[str | None, Any] = {name: name for name in (None, *Course, "any")}
    if course not in courses:
        raise InvalidInputError(f"--course takes {', '.join(Course)} or any.")
    query = RecommendationQuery(count=limit, course=courses[course], only_new=new, day=day)
    diner_count = write_recommendations(where.open(), file, meal_context, query, track_progress)
    print_message(f"Wrote the best dishes of {format_count(diner_count, 'diner')} to {file}.")
    if as_json:
        print_json({"file": file, "diners": diner_count})


def _describe_scale(scale: object, table: "RatingsTable") -> Iterator[str]:
    if scale:
        yield f"Ratings are on a scale of {scale}; --scale says otherwise."
    elif "rating" not in table.columns.values():
        kinds = "an order or a dismissal" if table.is_dismissal.any() else "an order"
        yield f"There is no rating column, so each row is {kinds}."
