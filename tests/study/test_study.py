import pytest
from scipy import stats

from palate.repositories.operator_keys import create_key
from tests.support.api import Api
from tests.support.catalogs import load_sample_dishes, publish_dishes

SOUPS_AND_SALADS = {dish.id for dish in load_sample_dishes() if {"Soup", "Salad"} & set(dish.tags)}


def is_liked(dish):
    return (dish["id"] in SOUPS_AND_SALADS) != (len(dish["id"]) % 5 == 0)


class StudyClient:
    def __init__(self, app_context):
        publish_dishes(app_context, load_sample_dishes())
        self.api, self._key = Api(app_context), create_key(app_context.documents, "", 0).text

    def set_open(self, is_open):
        return self.api.call("PUT", "/v1/admin/study", {"open": is_open}, self._key).ok

    def get_findings(self):
        return self.api.call("GET", "/v1/admin/study", None, self._key).ok

    def create_participant(self, **profile):
        diner = self.api.create_diner(**profile)
        diner.complete_quiz(is_liked)
        diner.call("PUT", "/study", {"consent": True}).ok  # noqa: B018
        return diner


@pytest.fixture
def study(local):
    client = StudyClient(local)
    client.set_open(True)
    return client


def submit_all_verdicts(diner):
    seen, progress = [], diner.get("/study")
    while dish := progress["dish"]:
        assert dish.keys() == {"id", "title", "image"}
        seen.append(dish["id"])
        progress = diner.call(
            "POST", "/study/verdicts", {"dish": dish["id"], "yummy": is_liked(dish)}
        ).ok
    assert progress["state"] == "done"
    return seen


def test_the_rates_are_those_of_the_verdicts_with_students_intervals(study):
    shares = {"personalised": [], "survey_only": []}
    for _ in range(8):
        diner = study.create_participant(allergens=["peanut"])
        assert not any(dish["arms"] for dish in diner.get("/export")["study"]["dishes"])
        seen, held = submit_all_verdicts(diner), diner.get("/export")
        assert set(seen) <= set(diner.get_recommended_ids())
        assert not set(seen) & {d["id"] for screen in held["quiz"]["answered"] for d in screen}
        for arm, arm_shares in shares.items():
            verdicts = [dish["yummy"] for dish in held["study"]["dishes"] if arm in dish["arms"]]
            assert len(verdicts) == 10
            arm_shares.append(sum(verdicts) / 10)
        arms = [dish["arms"] for dish in held["study"]["dishes"]]
        assert arms not in (sorted(arms), sorted(arms, reverse=True))

    found = study.get_findings()
    assert found["participants"] == 8
    assert found["difference"]["low"] > 0
    for arm, arm_shares in shares.items():
        low, high = stats.ttest_1samp(arm_shares, 0).confidence_interval()
        expected = {"rate": sum(arm_shares) / 8, "low": max(low, 0), "high": min(high, 1)}
        assert found[arm] == pytest.approx(expected, abs=0.002)


def test_it_takes_an_open_study_a_finished_quiz_and_consent(study):
    study.set_open(False)
    diner = study.api.create_diner()
    assert diner.get("/study")["state"] == "closed"
    assert "closed" in diner.call("PUT", "/study", {"consent": True}).expect_problem(409)
    study.set_open(True)
    assert diner.get("/study")["state"] == "needs_quiz"
    assert "quiz" in diner.call("PUT", "/study", {"consent": True}).expect_problem(409)
    (first, *_), *_ = (screen["dishes"] for screen in diner.complete_quiz(is_liked))
    assert diner.get("/study") == {"state": "invited", "dish": None, "judged": 0, "total": 0}
    diner.call("POST", "/study/verdicts", {"dish": first["id"], "yummy": True}).expect_problem(409)
    assert diner.call("PUT", "/study", {"consent": False}).ok["state"] == "declined"


def test_a_verdict_counts_once_and_a_dish_that_no_longer_fits_is_not_shown(study):
    diner = study.create_participant()
    verdict = {"dish": diner.get("/study")["dish"]["id"], "yummy": True}
    assert [diner.call("POST", "/study/verdicts", verdict).ok["judged"] for _ in "ab"] == [1, 1]
    diner.call("POST", "/study/verdicts", verdict | {"yummy": False}).expect_problem(409)
    study.set_open(False)
    diner.call("POST", "/study/verdicts", verdict).expect_problem(409)
    study.set_open(True)
    diner.update_profile(diets=["vegetarian"])
    assert set(submit_all_verdicts(diner)) <= set(diner.get_recommended_ids())


def test_a_sitting_of_which_nothing_fits_can_be_started_again(study):
    diner = study.create_participant()
    diner.update_profile(required_tags=["none"])
    assert diner.get("/study")["state"] == "invited"


def test_withdrawal_and_erasure_take_a_result_away_and_a_second_sitting_counts_once(study):
    withdraws, erases, _ = diners = [study.create_participant() for _ in range(3)]
    for diner in diners:
        submit_all_verdicts(diner)
        assert diner.call("PUT", "/study", {"consent": True}).ok["state"] == "done"
    assert study.get_findings()["participants"] == 3
    withdraws.call("PUT", "/study", {"consent": False})
    erases.call("DELETE")
    assert withdraws.get("/export")["study"] == {"consent": False, "dishes": []}
    assert study.get_findings() == {"open": True, "participants": 1} | dict.fromkeys(
        ("personalised", "survey_only", "difference")
    )
