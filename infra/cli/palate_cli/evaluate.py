"""`palate evaluate`"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter, validators

from palate.common.errors import InvalidInputError
from palate_batch.evaluation.photos import evaluate_heads, map_class_indices
from palate_batch.evaluation.quiz import report
from palate_batch.evaluation.quiz.evaluation_catalog import (
    EvaluationCatalog,
    build_evaluation_catalog,
)
from palate_batch.evaluation.quiz.simulation import run_simulation
from palate_batch.importers import read_catalog
from palate_batch.photos.local_photos import group_photos_by_label
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.zero_shot import build_zero_shot_classifier
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.scales import RatingScale
from palate_cli.input_reporting import describe_problems, read_labelled_photos, read_ratings_table
from palate_cli.options import (
    DEFAULT_CATALOG_OPTIONS,
    DEFAULT_INSTALLATION,
    DEFAULT_RATINGS_OPTIONS,
    CatalogReadFlags,
    IgnoredInstallationOptions,
    JsonFlag,
    ModelDirectoryOption,
    RatingsReadFlags,
    ScaleOption,
    SeedOption,
)
from palate_cli.summaries import describe_read_result
from palate_cli.terminal import (
    format_count,
    format_list,
    print_json,
    print_message,
    print_result,
    track_progress,
)
from palate_vision.extras import require_extra

app = App(name="evaluate")

_HEAD_LABELS = {
    "none": "no head",
    "untrained": "a head from the names alone",
    "softmax": "softmax loss",
    "contrastive": "contrastive loss",
    "multitask": "both losses",
}


@app.command
def fm(
    ratings: Path,
    /,
    *,
    items: Path | None = None,
    features: tuple[str, ...] = (),
    rank: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=127))] = None,
    iterations: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    likelihood: Literal["gaussian", "ordinal"] | None = None,
    no_context: bool = False,
    fold: int | None = None,
    seed: SeedOption = 0,
    paper: bool = False,
    options: RatingsReadFlags = DEFAULT_RATINGS_OPTIONS,
    where: IgnoredInstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Cross-validate the factorization machine on a table of ratings, beside simple baselines.

    Without --features, --rank or --likelihood it is the model that `palate train` fits, which also
    knows each dish's raters.

    Parameters
    ----------
    items
        A table with a row a dish: its id, and columns of numbers or of lists such as a|b|c.
    features
        A column of --items, or user_mean, user_deviation, dish_mean, dish_deviation or raters.
        Repeat it for more. By default, every column of --items.
    rank
        The number of factors; 7 by default.
    iterations
        Sweeps of the sampler; 200 by default.
    likelihood
        By default ordinal, or gaussian for more than 25 different ratings.
    no_context
        Ignore the context columns.
    fold
        Only this fold.
    paper
        Repeat the paper's experiment: its filter, ranks, iterations and feature combinations.
    """
    with require_extra("train"):
        from palate_batch.evaluation.fm import (
            build_feature_config,
            evaluate_fm,
            run_paper_experiment,
        )
        from palate_batch.evaluation.items import read_item_features
        from palate_batch.training.predict import FMConfig

    is_served_model = not (features or rank is not None or likelihood)
    if paper and (iterations or not is_served_model):
        raise InvalidInputError(
            "--paper sets the features, rank, iterations and likelihood itself."
        )
    table = read_ratings_table(ratings, options)
    print_message(*describe_problems(table.problems))
    groups = read_item_features(items, table.dish_ids, options.encoding) if items else {}
    if paper:
        result = run_paper_experiment(table, groups, fold, seed, track_progress)
        if result["missing"]:
            print_message(
                f"Without a column in --items, there is no run with {', '.join(result['missing'])}."
            )
    else:
        rank = FMConfig.rank if rank is None else rank
        fm_config = FMConfig(rank, iterations or FMConfig.sweeps, likelihood, seed)
        default_features = [*groups, "raters"] if is_served_model else list(groups)
        feature_config = build_feature_config(
            features or default_features, groups, context=not no_context
        )
        result = evaluate_fm(table, feature_config, fm_config, fold, track_progress)
    if as_json:
        print_json(result)
    else:
        print_result(*_describe_fm_scores(result))


@app.command
def quiz(
    catalog: Path,
    /,
    *,
    ratings: Path | None = None,
    scale: ScaleOption = None,
    ratings_map: tuple[str, ...] = (),
    fold: tuple[int, ...] = (),
    diners: Annotated[int | None, Parameter(validator=validators.Number(gte=2, lte=10_000))] = None,
    plot: Path | None = None,
    no_photo_model: bool = False,
    photo_model: ModelDirectoryOption = None,
    seed: SeedOption = 0,
    options: CatalogReadFlags = DEFAULT_CATALOG_OPTIONS,
    where: IgnoredInstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Compare Palate's quiz with the paper's and its baselines, on real or simulated diners.

    Parameters
    ----------
    ratings
        Replay the people in this table. Without it, diners are simulated.
    ratings_map
        As --map, for the ratings: "Column=user".
    fold
        Report only this tenth of the people, from 0 to 9. Repeat it for more.
    diners
        How many to simulate for each kind of taste; 200 by default.
    plot
        Draw acceptance against screens into this .png, .svg or .pdf file.
    no_photo_model
        Learn taste from text alone, and download no model.
    """
    if diners if ratings else scale or ratings_map or fold:
        raise InvalidInputError(
            "--scale, --ratings-map and --fold go with --ratings; --diners does not."
        )
    if plot:
        report.validate_plot_output(plot)
    ratings_options = RatingsReadOptions(map=ratings_map, encoding=options.encoding)
    replay = _build_replay_runner(ratings, ratings_options, scale, fold, seed) if ratings else None
    read_result = read_catalog(catalog, options)
    print_message(*describe_read_result(read_result))
    if not read_result.entries:
        raise InvalidInputError(f"{catalog.name} holds no dish that could be read.")
    model = None if no_photo_model else SiglipModel(photo_model, print_message)
    with build_evaluation_catalog(
        read_result.entries, model, track_progress, withhold_tags=not replay
    ) as evaluation_catalog:
        print_message(*format_list("Photos that are not used:", evaluation_catalog.problems))
        result = (
            replay(evaluation_catalog)
            if replay
            else run_simulation(evaluation_catalog, diners or 200, seed, track_progress)
        )
    if as_json:
        print_json(result)
    else:
        print_result(*report.format_report(result))
    if plot:
        report.plot_acceptance_curves(result, plot)


@app.command
def photos(
    train: Path,
    test: Path | None = None,
    /,
    *,
    photo_model: ModelDirectoryOption = None,
    where: IgnoredInstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Report top-1, top-5 and retrieval mAP with no head, each of its losses alone, and both.

    Parameters
    ----------
    train
        Holds a folder of photos for each dish; or else the two folders train and test.
    test
        Other photos of those dishes, in the same layout.
    """
    if test is None:
        if not (train / "test").is_dir():
            raise InvalidInputError("Give two folders of photos, or one that holds train and test.")
        train, test = train / "train", train / "test"
    train_paths, test_paths = (
        group_photos_by_label(train, print_message),
        group_photos_by_label(test, print_message),
    )
    siglip_model = SiglipModel(photo_model, print_message)
    map_class_indices(
        list(train_paths), list(test_paths)
    )  # Validate before the slow embedding step.
    train_photos, test_photos = (
        read_labelled_photos(train_paths, siglip_model),
        read_labelled_photos(test_paths, siglip_model),
    )
    result = evaluate_heads(
        build_zero_shot_classifier(siglip_model, train_photos.names, track_progress),
        train_photos,
        test_photos,
        track_progress,
    )
    if result["in_both"]:
        print_message(
            f"{format_count(result['in_both'], 'test photo')} also in training, which "
            "flatters heads."
        )
    if as_json:
        print_json(result)
        return
    print_result("{dishes:,} dishes; {train:,} photos to train, {test:,} to test.".format(**result))
    print_result("  top-1  top-5    mAP")
    for name, scores in result["heads"].items():
        precision = "-" if scores["map"] is None else f"{scores['map']:.3f}"
        print_result(
            f"{scores['top1']:7.1%}{scores['top5']:7.1%}{precision:>7}  {_HEAD_LABELS[name]}"
        )


def _build_replay_runner(
    ratings: Path, options: RatingsReadOptions, scale: str | None, folds: tuple[int, ...], seed: int
) -> Callable[[EvaluationCatalog], dict[str, Any]]:
    """Read the ratings now, so that errors in them are reported before any photo is embedded."""
    with require_extra("train"):
        from palate_batch.evaluation.quiz.replay import FOLD_COUNT, replay_histories
        from palate_batch.ratings.load import build_user_histories

    if not set(folds) <= set(range(FOLD_COUNT)):
        raise InvalidInputError(f"The folds are 0 to {FOLD_COUNT - 1}.")
    rating_scale, table = (
        RatingScale.parse(scale) if scale else None,
        read_ratings_table(ratings, options),
    )

    def run_replay(evaluation_catalog: EvaluationCatalog) -> dict[str, Any]:
        loaded, histories = build_user_histories(
            table, rating_scale, evaluation_catalog.dishes, track_progress
        )
        unknown = format_list("Rated, but not in the catalog:", loaded.unknown_dishes)
        print_message(*describe_problems(loaded.problems), *unknown)
        events = [history.events for history in histories if history.events]
        return replay_histories(
            evaluation_catalog,
            events,
            sorted(set(folds or range(FOLD_COUNT))),
            seed,
            track_progress,
        )

    return run_replay


def _describe_fm_scores(result: dict[str, Any]) -> Iterator[str]:
    rows = dict(result["baselines"])
    for model in result.get("models", [result]):
        feature_list = " + ".join(["user", "dish", *model["features"], *model["context"]])
        rows[f"{model['likelihood']} FM, k={model['rank']}: {feature_list}"] = model
    groups = "".join(f"{group:>9}" for group in result["by_user_ratings"])
    yield f"{result['ratings']:,} ratings; folds {', '.join(result['folds'])}."
    yield f"{'':16}RMSE by the user's number of ratings"
    yield f"{'RMSE':>7}{'MAE':>7}{groups}"
    for name, scores in rows.items():
        by_user = "".join(
            f"{metrics['rmse']:9.4f}" for metrics in scores["by_user_ratings"].values()
        )
        yield f"{scores['rmse']:7.4f}{scores['mae']:7.4f}{by_user}  {name}"
