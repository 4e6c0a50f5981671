"""Tests for `palate evaluate quiz`, on the sample catalog and on users with known preferences."""

import json
import random

import pytest

from palate.common.errors import InvalidInputError
from palate_batch.evaluation.quiz import replay
from palate_cli.evaluate import quiz
from palate_cli.server import SAMPLE_CATALOG_PATH
from tests.support.catalogs import load_sample_dishes
from tests.training.synthetic_ratings import write_table


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PALATE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(replay, "_TARGET_REPLAY_COUNT", 80)


@pytest.fixture
def ratings(tmp_path):
    """Write ratings of two user clusters whose preferences are independent of dish features."""
    rng, ids = random.Random(0), [dish.id for dish in load_sample_dishes()[:60]]
    camps = {dish: rng.randrange(2) for dish in ids}
    rows = [
        (user, dish, rng.choice((4, 5) if camps[dish] == user % 2 else (1, 2, 3)))
        for user in range(40)
        for dish in ids
    ]
    return write_table(tmp_path / "ratings.csv", rows, "user,dish,rating")


def test_a_replay_finds_what_only_the_crowd_knows(ratings, capsys, tmp_path):
    quiz(
        SAMPLE_CATALOG_PATH,
        ratings=ratings,
        fold=(0, 1, 2),
        plot=tmp_path / "plot.svg",
        as_json=True,
    )
    result = json.loads(capsys.readouterr().out)
    shares = result["acceptance"]
    assert result["people"] == 12
    assert shares["palate_with_crowd"] > 0.95
    for blind in ("random", "paper", "palate", "crowd_only"):
        assert shares[blind] == pytest.approx(0.5, abs=0.17)
    low, high = result["scenarios"]["real people"]["intervals"]["paper"]
    assert low < shares["paper"] < high
    gain_ratios = result["scenarios"]["real people"]["gain_ratios"]
    baselines = {ranker: list(ratios) for ranker, ratios in gain_ratios.items()}
    assert baselines == {"palate": ["paper"], "palate_with_crowd": ["paper_with_crowd"]}
    assert "Palate with the crowd" in (tmp_path / "plot.svg").read_text()


def test_the_crowd_never_sees_those_who_are_judged(ratings, monkeypatch):
    learnt_from, fit_crowd = [], replay.fit_collaborative_model

    def record_and_fit(answers, *rest):
        learnt_from.append((answers.user_count, len(answers)))
        return fit_crowd(answers, *rest)

    monkeypatch.setattr(replay, "fit_collaborative_model", record_and_fit)
    quiz(SAMPLE_CATALOG_PATH, ratings=ratings, fold=(4,))
    assert learnt_from == [(36, 36 * 60)]


def test_a_simulation_runs_every_baseline_for_both_tastes_with_and_without_goals(capsys):
    quiz(SAMPLE_CATALOG_PATH, diners=6, as_json=True)
    scenarios = json.loads(capsys.readouterr().out)["scenarios"]
    assert list(scenarios) == [
        f"{taste}, {goals}" for taste in ("tags", "cravings") for goals in ("no goals", "goals")
    ]
    cravings = scenarios["cravings, no goals"]
    assert set(cravings["acceptance"]) == {
        *("random", "survey_only", "paper", "le_rs", "op_ee", "op_rs", "palate")
    }
    assert cravings["acceptance"]["palate"] > cravings["acceptance"]["random"] + 0.15
    assert list(cravings["accuracy"]["paper"]) == ["5", "10", "15"]
    assert cravings["entropy"]["paper"][-1] < cravings["entropy"]["paper"][0]


def test_too_little_to_evaluate_is_refused_with_the_cause(tmp_path):
    few = write_table(
        tmp_path / "few.csv", [(1, load_sample_dishes()[0].id, 5)], "user,dish,rating"
    )
    small = write_table(tmp_path / "small.csv", [("Dal", "lentils")], "title,ingredients")
    for cause, catalog, flags in (
        ("each rated 50", SAMPLE_CATALOG_PATH, {"ratings": few}),
        ("takes 76 meals", small, {}),
        ("go with --ratings", SAMPLE_CATALOG_PATH, {"fold": (1,)}),
        ("folds are 0 to 9", SAMPLE_CATALOG_PATH, {"ratings": few, "fold": (10,)}),
        (".png", SAMPLE_CATALOG_PATH, {"plot": tmp_path / "plot.doc"}),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            quiz(catalog, **flags)
