"""Tests for event words, placeholder ratings, serial dates and erased users in a ratings import."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from palate.bootstrap import create_local_context
from palate.catalog.dish_table import compute_dish_key
from palate.common.errors import InvalidInputError
from palate.models.feedback import FeedbackEvent
from palate.repositories.erasure_marks import find_erasure_time
from palate.services.accounts import find_or_create_diner
from palate_batch.ratings.load import load_ratings
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.table import read_ratings
from tests.backup.scenario import run_command
from tests.support.catalogs import publish_dishes
from tests.training.synthetic_ratings import MENU

DISH_IDS = {compute_dish_key(dish.id): dish.id for dish in MENU}


@pytest.fixture
def import_csv(local, tmp_path):
    publish_dishes(local, MENU)

    def import_text(text, app_context=local, remove_misread=False, **options):
        (path := tmp_path / "log.csv").write_text(text, "utf-8")
        table = read_ratings(path, RatingsReadOptions(**options))
        return load_ratings(app_context, table, remove_misread=remove_misread)

    return import_text


def parse_seconds(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def get_diner(app_context, user_id="mia"):
    return app_context.diners.require(app_context.diners.find_id_by_user_id(user_id))


def list_events(app_context):
    diner = get_diner(app_context)
    events = [*app_context.diners.load_past_events(diner), *diner.feedback.recent]
    return [(DISH_IDS[event.dish], event.kind, event.at) for event in events]


def store_orders(app_context, orders):
    diner_id, _ = find_or_create_diner(app_context.diners, "mia", 0)
    events = [
        FeedbackEvent(compute_dish_key(dish_id), "chose", None, at, {}) for dish_id, at in orders
    ]
    app_context.diners.update(
        app_context.diners.require(diner_id),
        lambda diner: replace(diner, feedback=diner.feedback.with_recent_events(events)),
    )


def erase_user(app_context, time_text):
    seconds = parse_seconds(time_text)
    app_context.diners.erase(get_diner(app_context), seconds)


@pytest.mark.parametrize(
    ("column", "word"),
    [
        ("Status", "Disliked"),
        ("event_name", "THUMBS-DOWN"),
        ("FeedbackType", "notInterested"),
        ("Signal", "hide_dish"),
        ("Event type", "dismissed"),
        ("Action", "don't recommend"),
    ],
)
def test_negative_event_is_a_dismissal(import_csv, local, column, word):
    loaded = import_csv(f"user,dish,{column}\nmia,fish-rice,{word}\nmia,soup-kale,purchase")
    assert loaded.problems == []
    assert list_events(local) == [("soup-kale", "chose", 0), ("fish-rice", "dismissed", 0)]


@pytest.mark.parametrize(
    ("word", "event_count", "problem_count"),
    [
        *((word, 1, 0) for word in ("Picked up", "order_completed", "thumbs up", "ordered", "")),
        *((word, 0, 0) for word in ("read", "add_to_cart", "undo_dislike", "no-show", "skipped")),
        *((word, 0, 1) for word in ("yuck", "order disputed", "n/a", "NaN", "7", "rated")),
    ],
)
def test_only_an_order_word_is_an_order(import_csv, word, event_count, problem_count):
    loaded = import_csv(f"user,dish,action\nleo,soup-kale,paid\nmia,fish-rice,{word}")
    assert (loaded.added, loaded.new_diners) == (1 + event_count, 1 + event_count)
    assert [(problem.row, problem.skipped) for problem in loaded.problems] == [
        (3, True)
    ] * problem_count


def test_ambiguous_word_does_not_make_a_column_a_status(import_csv, local):
    import_csv("user,dish,Ward\nmia,fish-rice,Block A\nmia,soup-kale,Block B")
    assert [kind for _, kind, _ in list_events(local)] == ["chose", "chose"]


def test_every_status_column_applies(import_csv, local):
    import_csv(
        "user,dish,status,event\n"
        "mia,fish-rice,ok,hide\nmia,soup-kale,failed,buy\nmia,fish-kale,ok,buy"
    )
    assert list_events(local) == [("fish-kale", "chose", 0), ("fish-rice", "dismissed", 0)]


def test_event_option_defines_a_word(import_csv, local):
    text = "user,dish,event\nmia,fish-rice,Yuck\nmia,soup-kale,7\nmia,fish-kale,paid"
    import_csv(text, event=("yuck=dismissal", "7=order", "paid=ignore"))
    assert list_events(local) == [("soup-kale", "chose", 0), ("fish-rice", "dismissed", 0)]
    with pytest.raises(InvalidInputError, match="Word=order"):
        import_csv(text, event=("yuck=bad",))


@pytest.mark.parametrize("placeholder", ["N/A", "nan", "NULL", "-", "\\N", "None", "#N/A"])
def test_placeholder_rating_is_skipped(import_csv, local, placeholder):
    loaded = import_csv(f"user,dish,rating\nmia,fish-rice,{placeholder}\nmia,soup-kale,")
    assert [(problem.row, problem.column, problem.skipped) for problem in loaded.problems] == [
        (2, "rating", True)
    ]
    assert list_events(local) == [("soup-kale", "chose", 0)]


def test_event_word_applies_beside_a_placeholder_rating(import_csv, local):
    import_csv("user,dish,event,rating\nmia,fish-rice,buy,NaN\nmia,soup-kale,rate,5")
    assert list_events(local) == [("fish-rice", "chose", 0), ("soup-kale", "rated", 0)]


def test_date_spellings_denote_one_event(import_csv, local):
    spellings = [
        "46100.78125,",
        '"46100,78125",',
        "46100.7813,",
        "46100,0.78125",
        "46100.0,18:45",
        "2026-03-19,0.78125",
        "20260319,18:45",
        "19.03.2026 18:45,",
        "3/19/2026,6:45 PM",
        "2026-03-19T18:45:00,",
    ]
    for spelling in spellings:
        assert import_csv(f"user,dish,date,time\nmia,fish-rice,{spelling}").problems == []
    assert list_events(local) == [("fish-rice", "chose", parse_seconds("2026-03-19 18:45"))]


def test_repeated_import_corrects_misread_orders(import_csv, local):
    day = parse_seconds("2026-03-19")
    store_orders(local, [("soup-kale", 0), ("fish-kale", 0), ("fish-rice", day)])
    text = "user,dish,event,date\nmia,fish-rice,dislike,2026-03-19\nmia,soup-kale,buy,46100\n"
    loaded = import_csv(text + "mia,fish-kale,hide,46100")
    assert (loaded.added, loaded.corrected, loaded.removable) == (0, 3, 0)
    assert sorted(list_events(local)) == [
        ("fish-kale", "dismissed", day),
        ("fish-rice", "dismissed", day),
        ("soup-kale", "chose", day),
    ]


def test_order_and_dismissal_on_one_day_both_stay(import_csv, local):
    text = "user,dish,event,date\nmia,fish-rice,hide,2026-03-19\nmia,fish-rice,buy,2026-03-19"
    import_csv(text)
    assert import_csv(text, remove_misread=True).held_already == 2
    assert [kind for _, kind, _ in list_events(local)] == ["chose", "dismissed"]


@pytest.mark.parametrize("other_count", [0, 900])
def test_remove_misread_deletes_only_on_request(import_csv, local, other_count):
    day = parse_seconds("2026-03-19")
    valid = [("soup-kale", day), *(("fish-kale", day + n) for n in range(other_count))]
    store_orders(local, [("soup-kale", 0), ("fish-rice", day), *valid])
    text = "user,dish,rating,date\nmia,fish-rice,n/a,2026-03-19\nmia,soup-kale,,46100"
    assert (import_csv(text).removable, len(list_events(local))) == (2, len(valid) + 2)
    assert [import_csv(text, remove_misread=True).removed for _ in range(2)] == [2, 0]
    assert list_events(local) == [(dish_id, "chose", at) for dish_id, at in valid]
    assert import_csv("user,dish\n" + "mia,fish-rice\n" * 300).added == 300
    assert len(list_events(local)) == len(valid) + 300


HISTORY = "user,dish,date\nmia,fish-rice,2026-03-01\nmia,soup-kale,\nleo,soup-kale,2026-03-01\n"


def test_erased_user_gets_only_later_events(import_csv, local):
    import_csv(HISTORY)
    erase_user(local, "2026-04-01 12:00")
    loaded = import_csv(HISTORY)
    assert (loaded.skipped_erased, loaded.added, loaded.new_diners) == (2, 0, 0)
    assert local.diners.find_id_by_user_id("mia") is None

    for _ in range(2):
        assert import_csv(HISTORY + "mia,fish-kale,2026-04-03").skipped_erased == 2
        assert list_events(local) == [("fish-kale", "chose", parse_seconds("2026-04-03"))]
    erase_user(local, "2026-05-01")
    assert import_csv(HISTORY + "mia,fish-kale,2026-04-03").skipped_erased == 3


@pytest.mark.parametrize(
    ("time_text", "zone", "added_count"),
    [
        ("2026-04-01T12:01Z", None, 1),
        ("2026-04-01T20:00+09:00", None, 0),
        ("2026-04-01 20:00", None, 0),
        ("2026-04-01 20:00", "Asia/Tokyo", 0),
        ("2026-04-01 09:00", "America/New_York", 1),
    ],
)
def test_erasure_time_is_compared_in_the_rows_zone(import_csv, local, time_text, zone, added_count):
    import_csv(HISTORY)
    erase_user(local, "2026-04-01 12:00")
    loaded = import_csv(f"user,dish,date\nmia,fish-rice,{time_text}", time_zone=zone)
    assert loaded.added == added_count


def test_user_mark_is_salted_per_installation(local, on_aws):
    partitions = []
    for app_context in (local, on_aws):
        store_orders(app_context, [])
        erase_user(app_context, "2026-04-01")
        assert find_erasure_time(app_context.documents, "mia") == parse_seconds("2026-04-01")
        documents = list(app_context.documents.scan())
        assert "mia" not in repr(documents)
        assert hashlib.sha256(b"mia").hexdigest() not in repr(documents)
        partitions.append({document.pk for document in documents})
    assert partitions[0] & partitions[1] == {"erased#salts"}


@pytest.mark.parametrize("is_backup_older", [True, False])
def test_user_mark_survives_a_restore(import_csv, local, tmp_path, is_backup_older):
    import_csv(HISTORY)
    run_command("backup", tmp_path / "before", "--data", tmp_path / "data")
    erase_user(local, "2026-04-01")
    run_command("backup", tmp_path / "after", "--data", tmp_path / "data")
    backup = tmp_path / ("before" if is_backup_older else "after")
    run_command("restore", backup, "--data", tmp_path / "new", "--newer", tmp_path / "data")
    restored = create_local_context(tmp_path / "new")
    assert import_csv(HISTORY, restored).skipped_erased == 2
    assert restored.diners.find_id_by_user_id("mia") is None
