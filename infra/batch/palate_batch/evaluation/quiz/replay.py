"""Replay real ratings: some of a user's become quiz answers, and the rest are the test set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.collaborative.interactions import build_interactions
from palate.collaborative.model import CollaborativeModel
from palate.common.arrays import Floats, Keys, Mask, Rows
from palate.common.errors import InvalidInputError
from palate.models.feedback import MIN_LIKED_STARS, FeedbackEvent, sort_by_time
from palate.models.profile import Profile
from palate.models.quiz import QuizAnswer
from palate.preference.bayesian import BayesianEngine
from palate.preference.engine import PreferenceEngine
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import rank_dishes
from palate.recommender.taste_profile import TasteProfile
from palate_batch.evaluation.quiz.baselines import (
    NEIGHBOUR_SHARES,
    PerceptronEngine,
    build_paper_engine_factories,
)
from palate_batch.evaluation.quiz.estimates import compare_rankers
from palate_batch.evaluation.quiz.evaluation_catalog import EvaluationCatalog
from palate_batch.evaluation.quiz.simulation import TOP_K
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.training.history import collect_ratings
from palate_batch.training.model_fitting import fit_collaborative_model
from palate_batch.training.predict import FMConfig
from palate_batch.training.traits import TraitMatrix

FOLD_COUNT = 10
_GRID_SIZE, _GRID_COUNT = 10, 3
_MIN_RATED_DISHES = _GRID_SIZE * _GRID_COUNT + 2 * TOP_K
_MAX_USERS = 1000
# Each user is replayed with different known answers, up to about this many replays in total.
_TARGET_REPLAY_COUNT, _MAX_REPLAYS_PER_USER = 3000, 20


class ReplayUser(NamedTuple):
    """A user's rated catalog rows, and whether they liked each."""

    # The user's index among all histories.
    history_index: int
    rows: Rows
    liked: Mask


def replay_histories(
    evaluation_catalog: EvaluationCatalog,
    histories: Sequence[list[FeedbackEvent]],
    folds: Sequence[int],
    seed: int,
    track: ProgressTracker,
) -> dict[str, Any]:
    """Evaluate the rankers on the users of `folds`.

    δ and the collaborative model are fitted on the users of the other folds.
    """
    dishes, users = (
        evaluation_catalog.dishes,
        sample_eligible_users(evaluation_catalog.dishes, histories, seed),
    )
    user_folds = np.arange(len(users)) % FOLD_COUNT
    replayer = _Replayer(
        evaluation_catalog, min(_MAX_REPLAYS_PER_USER, _TARGET_REPLAY_COUNT // len(users)), seed
    )

    shares: dict[str, dict[int, float]] = {}
    for name, create_engine in build_paper_engine_factories(evaluation_catalog).items():
        engines = track(map(create_engine, NEIGHBOUR_SHARES), len(NEIGHBOUR_SHARES), "Tuning δ")
        scores = np.array(
            [[replayer.compute_tuning_score(engine, user) for user in users] for engine in engines]
        )
        best = {fold: scores[:, user_folds != fold].mean(axis=1).argmax() for fold in folds}
        shares[name] = {fold: NEIGHBOUR_SHARES[index] for fold, index in best.items()}

    outcomes: dict[str, list[Floats]] = {}
    heads = {}
    for fold in track(folds, len(folds), "Folds"):
        test_users = [
            user for user, user_fold in zip(users, user_folds, strict=True) if user_fold == fold
        ]
        collaborative_model = fit_model_excluding_users(test_users, histories, dishes, seed)
        heads[fold] = list(collaborative_model.heads) if collaborative_model else []
        rankers: dict[str, tuple[PreferenceEngine, CollaborativeModel | None]] = {
            name: (create_engine(shares[name][fold]), None)
            for name, create_engine in build_paper_engine_factories(evaluation_catalog).items()
        }
        rankers |= {"perceptron": (PerceptronEngine(), None), "palate": (BayesianEngine(), None)}
        rankers["paper_with_crowd"] = rankers["paper"][0], collaborative_model
        rankers["palate_with_crowd"] = BayesianEngine(), collaborative_model
        for user in test_users:
            for name, acceptance in replayer.iter_acceptance_curves(
                user, rankers, collaborative_model
            ):
                outcomes.setdefault(name, []).append(acceptance)
    result = compare_rankers(
        {name: np.array(curves) for name, curves in outcomes.items()}, "random"
    )
    result |= {"neighbour_shares": shares, "crowd_heads": heads}
    return {
        "method": "replayed",
        "people": len(outcomes["random"]),
        "screens": list(range(1, _GRID_COUNT + 1)),
        "acceptance": result["acceptance"],
        "scenarios": {"real people": result},
    }


@dataclass(frozen=True)
class _Replayer:
    catalog: EvaluationCatalog
    replay_count: int
    seed: int

    def compute_tuning_score(self, engine: PreferenceEngine, user: ReplayUser) -> float:
        """Return the mean acceptance after all grids, over half of the permutations."""
        orders = self._generate_permutations(user)[::2]
        return float(
            np.mean(
                [
                    self._measure_acceptance(engine, None, user, order, _GRID_COUNT)
                    for order in orders
                ]
            )
        )

    def iter_acceptance_curves(
        self,
        user: ReplayUser,
        rankers: dict[str, tuple[PreferenceEngine, CollaborativeModel | None]],
        collaborative_model: CollaborativeModel | None,
    ) -> Iterator[tuple[str, Floats]]:
        """Yield each ranker's name and its acceptance after each grid."""
        orders = self._generate_permutations(user)

        def compute_mean_acceptance(
            engine: PreferenceEngine,
            collaborative_model: CollaborativeModel | None,
            grid_count: int,
        ) -> float:
            return float(
                np.mean(
                    [
                        self._measure_acceptance(
                            engine, collaborative_model, user, order, grid_count
                        )
                        for order in orders
                    ]
                )
            )

        random_acceptance = np.mean(
            [user.liked[order[_GRID_SIZE * _GRID_COUNT :]] for order in orders]
        )
        yield "random", np.full(_GRID_COUNT, random_acceptance)
        yield (
            "crowd_only",
            np.full(_GRID_COUNT, compute_mean_acceptance(BayesianEngine(), collaborative_model, 0)),
        )
        for name, ranker in rankers.items():
            yield (
                name,
                np.array(
                    [
                        compute_mean_acceptance(*ranker, grid_count)
                        for grid_count in range(1, _GRID_COUNT + 1)
                    ]
                ),
            )

    def _generate_permutations(self, user: ReplayUser) -> list[Rows]:
        random = np.random.default_rng([self.seed, user.history_index])
        return [random.permutation(len(user.rows)) for _ in range(self.replay_count)]

    def _measure_acceptance(
        self,
        engine: PreferenceEngine,
        collaborative_model: CollaborativeModel | None,
        user: ReplayUser,
        order: Rows,
        grid_count: int,
    ) -> float:
        """Return the liked fraction of the top dishes, given grid answers but no stars."""
        dishes, answered, held_out = (
            self.catalog.dishes,
            order[: _GRID_SIZE * grid_count],
            order[_GRID_SIZE * _GRID_COUNT :],
        )
        answers = [
            _build_grid_answer(dishes.keys[user.rows[grid]], user.liked[grid])
            for grid in answered.reshape(grid_count, _GRID_SIZE)
        ]
        query = RecommendationQuery(
            count=TOP_K, among=[self.catalog.source_dishes[row].id for row in user.rows[held_out]]
        )
        top_rows = rank_dishes(
            dishes,
            Profile(),
            TasteProfile(engine, answers=answers, collaborative_model=collaborative_model),
            query,
        ).rows
        return float(user.liked[np.searchsorted(user.rows, top_rows)].mean())


def _build_grid_answer(keys: Keys, liked: Mask) -> QuizAnswer:
    return QuizAnswer(tuple(keys.tolist()), int(liked @ 2 ** np.arange(len(keys))))


def sample_eligible_users(
    dishes: DishTable, histories: Sequence[list[FeedbackEvent]], seed: int
) -> list[ReplayUser]:
    """Return a random sample of the users who rated enough of the catalog's dishes."""
    random = np.random.default_rng(seed)
    eligible = list(_iter_eligible_users(dishes, histories))
    if len(eligible) < FOLD_COUNT:
        raise InvalidInputError(
            f"A replay takes {FOLD_COUNT} people who have each rated {_MIN_RATED_DISHES} of "
            "the catalog's "
            f"dishes, and there are {len(eligible)}. Without --ratings, diners are simulated."
        )
    return [eligible[index] for index in random.permutation(len(eligible))[:_MAX_USERS]]


def _iter_eligible_users(
    dishes: DishTable, histories: Sequence[list[FeedbackEvent]]
) -> Iterator[ReplayUser]:
    for history_index, events in enumerate(histories):
        stars = {
            event.dish: event.rating for event in sort_by_time(events) if event.rating is not None
        }
        keys = sorted(stars)
        rows, is_found = dishes.find_rows(keys)
        if len(rows) >= _MIN_RATED_DISHES:
            yield ReplayUser(
                history_index,
                rows,
                np.array([stars[key] >= MIN_LIKED_STARS for key in keys])[is_found],
            )


def fit_model_excluding_users(
    test_users: Sequence[ReplayUser],
    histories: Sequence[list[FeedbackEvent]],
    dishes: DishTable,
    seed: int,
) -> CollaborativeModel | None:
    """Fit the collaborative model on all histories except those of `test_users`."""
    excluded = {user.history_index for user in test_users}
    training_histories = (
        build_interactions((), events)
        for history_index, events in enumerate(histories)
        if history_index not in excluded
    )
    ratings, keys = collect_ratings(training_histories)
    return fit_collaborative_model(
        ratings, keys, TraitMatrix.from_catalog(keys, dishes), FMConfig(seed=seed), ignore_progress
    )[0]
