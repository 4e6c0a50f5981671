"""Simulated diners take each engine's quiz, and judge ten dishes that it has not shown them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from palate.common.arrays import Floats, Rows, find_smallest_indices
from palate.common.errors import InvalidInputError
from palate.models.dish import Course
from palate.models.nutrients import Nutrient
from palate.models.profile import Profile
from palate.models.quiz import Quiz, list_shown_keys
from palate.nutrition.goals import choose_pool
from palate.preference.bayesian import BayesianEngine
from palate.preference.engine import QUESTION_SIZES, PreferenceEngine
from palate.preference.posterior import compute_like_probability
from palate.recommender.query import RecommendationQuery
from palate.recommender.quiz import QuizController, apply_answer
from palate.recommender.recommend import rank_dishes
from palate.recommender.taste_profile import TasteProfile
from palate_batch.evaluation.quiz.baselines import (
    NEIGHBOUR_SHARES,
    build_baseline_engines,
    build_paper_engine_factories,
)
from palate_batch.evaluation.quiz.estimates import compare_rankers, round_for_report
from palate_batch.evaluation.quiz.evaluation_catalog import EvaluationCatalog
from palate_batch.evaluation.quiz.simulated_diners import (
    SimulatedDiner,
    TasteModel,
    build_taste_models,
)
from palate_batch.progress import ProgressTracker

TOP_K = 10
QUESTION_COUNTS = (1, 2, 3, 5, 7, 10, 15)
_ACCURACY_QUESTION_COUNTS = (5, 10, 15)
_MIN_MEALS = sum(QUESTION_SIZES) + 3 * TOP_K
# The four commonest among the paper's participants.
_GOAL_PROFILES = [
    Profile.model_validate({"goals": dict(zip(("calories", "protein", "fat"), goals, strict=True))})
    for goals in (
        ("maintain", "maintain", "maintain"),
        ("reduce", "maintain", "reduce"),
        ("reduce", "maintain", "maintain"),
        ("reduce", "increase", "reduce"),
    )
]
_TEST_GROUP, _TUNING_GROUP = 0, 1


class QuizRunMetrics(NamedTuple):
    """The metrics of one diner's quiz. The lists have an item for each of `QUESTION_COUNTS`."""

    acceptance: list[float]
    accuracy: list[float]
    entropy: list[float]
    confidence: float | None
    # After how many screens the results were first offered, and their acceptance then.
    ready: tuple[int, float]


def run_simulation(
    evaluation_catalog: EvaluationCatalog, diner_count: int, seed: int, track: ProgressTracker
) -> dict[str, Any]:
    """Evaluate every engine on `diner_count` simulated diners in each scenario."""
    meals = np.flatnonzero(evaluation_catalog.dishes.get_course_mask(Course.MEAL))
    if len(meals) < _MIN_MEALS:
        raise InvalidInputError(
            f"A simulation takes {_MIN_MEALS} meals, and this catalog has {len(meals)}. "
            "With --ratings, real people's answers are replayed on a catalog of any size."
        )
    settings = {"no goals": [Profile()]}
    if (
        np.isfinite(evaluation_catalog.dishes.percentiles[Nutrient.CALORIES][meals]).sum()
        >= _MIN_MEALS
    ):
        settings["goals"] = _GOAL_PROFILES
    scenarios = {
        f"{name}, {setting}": SimulationScenario(evaluation_catalog, meals, model, profiles, seed)
        for name, model in build_taste_models(evaluation_catalog, meals).items()
        for setting, profiles in settings.items()
    }
    results = {
        name: scenario.evaluate(diner_count, track, name) for name, scenario in scenarios.items()
    }
    first = next(iter(results.values()))
    return {
        "method": "simulated",
        "people": diner_count,
        "screens": QUESTION_COUNTS,
        "acceptance": first["acceptance"],
        "scenarios": results,
    }


@dataclass(frozen=True)
class SimulationScenario:
    """One taste model combined with one set of goal profiles."""

    catalog: EvaluationCatalog
    meals: Rows
    model: TasteModel
    profiles: Sequence[Profile]
    seed: int

    def evaluate(self, diner_count: int, track: ProgressTracker, name: str) -> dict[str, Any]:
        """Tune δ, run each engine's quiz for every diner, and compare the engines."""
        shares, engines = {}, dict[str, PreferenceEngine]()
        for paper, create_engine in build_paper_engine_factories(self.catalog).items():
            candidate_shares = track(
                NEIGHBOUR_SHARES, len(NEIGHBOUR_SHARES), f"Tuning δ for {name}"
            )
            scores = [
                self.compute_tuning_score(create_engine(share), diner_count // 2)
                for share in candidate_shares
            ]
            shares[paper] = NEIGHBOUR_SHARES[int(np.argmax(scores))]
            engines[paper] = create_engine(shares[paper])
        engines |= {**build_baseline_engines(shares["paper"]), "palate": BayesianEngine()}

        baseline_acceptance: list[tuple[float, float]] = []
        runs_by_engine: dict[str, list[QuizRunMetrics]] = {name: [] for name in engines}
        for diner_index in track(range(diner_count), diner_count, f"Simulating {name}"):
            diner, profile = self._create_diner(_TEST_GROUP, diner_index)
            pool = choose_pool(self.catalog.dishes.percentiles, self.meals, profile.goals).rows
            baseline_acceptance.append(
                (diner.compute_acceptance(self.meals), diner.compute_acceptance(pool))
            )
            for engine_name, engine in engines.items():
                runs_by_engine[engine_name].append(
                    self._run_quiz(engine, diner, profile, diner_index)
                )

        baseline_curves = np.repeat(
            np.array(baseline_acceptance).T[:, :, None], len(QUESTION_COUNTS), axis=2
        )
        outcomes = dict(zip(("random", "survey_only"), baseline_curves, strict=True))
        outcomes |= {
            name: np.array([run.acceptance for run in runs])
            for name, runs in runs_by_engine.items()
        }
        return (
            compare_rankers(outcomes, "survey_only")
            | {"neighbour_shares": shares}
            | _aggregate_metrics(runs_by_engine)
        )

    def compute_tuning_score(self, engine: PreferenceEngine, diner_count: int) -> float:
        """Return the mean acceptance after a whole quiz, on diners outside the test group."""
        total = 0.0
        for diner_index in range(diner_count):
            diner, profile = self._create_diner(_TUNING_GROUP, diner_index)
            *_, quiz = self._iter_quiz_states(engine, diner, profile, diner_index)
            total += diner.compute_acceptance(self._rank_top_unseen(engine, profile, quiz))
        return total / diner_count

    def _create_diner(self, group: int, diner_index: int) -> tuple[SimulatedDiner, Profile]:
        random = np.random.default_rng([self.seed, group, diner_index])
        profile = self.profiles[diner_index % len(self.profiles)]
        return SimulatedDiner.from_taste_model(self.model, self.meals, random), profile

    def _iter_quiz_states(
        self, engine: PreferenceEngine, diner: SimulatedDiner, profile: Profile, diner_index: int
    ) -> Iterator[Quiz]:
        """Yield the quiz after each answer."""
        dishes, random = self.catalog.dishes, np.random.default_rng([self.seed, diner_index])
        controller = QuizController(dishes, profile, TasteProfile(engine))
        quiz = controller.open_question(Quiz(seed=int(random.integers(2**32))), 0)
        while quiz.open:
            rows = dishes.find_rows(quiz.open)[0]
            liked = list(compress(self._dish_ids[rows], diner.pick_dishes(rows, random)))
            quiz = controller.open_question(apply_answer(quiz, quiz.step, liked, 0), 0)
            yield quiz

    def _run_quiz(
        self, engine: PreferenceEngine, diner: SimulatedDiner, profile: Profile, diner_index: int
    ) -> QuizRunMetrics:
        acceptance, accuracy, entropy, ready = [], [], [], None
        for quiz in self._iter_quiz_states(engine, diner, profile, diner_index):
            if ready is None and (quiz.settled or not quiz.open):
                ready = (
                    len(quiz.answers),
                    diner.compute_acceptance(self._rank_top_unseen(engine, profile, quiz)),
                )
            if len(quiz.answers) in QUESTION_COUNTS:
                acceptance.append(
                    diner.compute_acceptance(self._rank_top_unseen(engine, profile, quiz))
                )
                unseen = np.setdiff1d(self.meals, self._get_shown_rows(quiz), assume_unique=True)
                scores = TasteProfile(engine, answers=quiz.answers).score_dishes(
                    self.catalog.dishes, unseen
                )
                percentile_size = -(-len(unseen) // 100)
                top, bottom = (
                    unseen[find_smallest_indices(sort_keys, percentile_size)]
                    for sort_keys in (-scores, scores)
                )
                accuracy.append(diner.compute_preference_probability(top, bottom))
                entropy.append(
                    _compute_entropy(
                        compute_like_probability(scores, 0)
                        if isinstance(engine, BayesianEngine)
                        else scores
                    )
                )
        assert ready
        return QuizRunMetrics(acceptance, accuracy, entropy, quiz.confidence, ready)

    def _rank_top_unseen(self, engine: PreferenceEngine, profile: Profile, quiz: Quiz) -> list[int]:
        query = RecommendationQuery(
            count=TOP_K, exclude=self._dish_ids[self._get_shown_rows(quiz)].tolist()
        )
        return rank_dishes(
            self.catalog.dishes, profile, TasteProfile(engine, answers=quiz.answers), query
        ).rows

    def _get_shown_rows(self, quiz: Quiz) -> Rows:
        return self.catalog.dishes.find_rows(list_shown_keys(quiz.answers))[0]

    @cached_property
    def _dish_ids(self) -> Any:
        return np.array([dish.id for dish in self.catalog.source_dishes], object)


def _aggregate_metrics(runs_by_engine: dict[str, list[QuizRunMetrics]]) -> dict[str, Any]:
    palate_runs, columns = (
        runs_by_engine["palate"],
        [QUESTION_COUNTS.index(count) for count in _ACCURACY_QUESTION_COUNTS],
    )
    accuracy = {
        name: np.mean([run.accuracy for run in runs], axis=0)[columns]
        for name, runs in runs_by_engine.items()
    }
    entropy = {
        name: np.mean([run.entropy for run in runs], axis=0)
        for name, runs in runs_by_engine.items()
        if not name.startswith("op_")  # A perceptron has no distribution.
    }
    screens, accepted = np.mean([run.ready for run in palate_runs], axis=0)
    return {
        "accuracy": {
            name: dict(zip(_ACCURACY_QUESTION_COUNTS, round_for_report(values), strict=True))
            for name, values in accuracy.items()
        },
        "entropy": {name: round_for_report(values) for name, values in entropy.items()},
        "confidence": round_for_report(np.mean([run.confidence or 0 for run in palate_runs])),
        "ready": {"screens": round_for_report(screens), "acceptance": round_for_report(accepted)},
    }


def _compute_entropy(preferences: Floats) -> float:
    shares = preferences.astype(float).clip(min=1e-30)
    shares /= shares.sum()
    return float(-shares @ np.log(shares))
