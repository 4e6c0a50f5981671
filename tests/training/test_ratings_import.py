from datetime import UTC, datetime

import pytest
from openpyxl import Workbook

from palate.catalog.dish_table import compute_dish_key
from palate.common.errors import InvalidInputError
from palate_batch.ratings.load import load_ratings
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.scales import RatingScale
from palate_batch.ratings.table import read_ratings
from tests.support.catalogs import publish_dishes
from tests.training.synthetic_ratings import MENU, generate_history, write_table

CLEAN = """user,dish,rating,date
ann,fish-rice,4.5,2026-12-24 19:30
7,soup-kale,2,2026-12-25 08:05
"""
EXPECTED = {
    "ann": [("fish-rice", 4.5, "2026-12-24 19:30", {"weekday": "thursday", "meal_time": "dinner"})],
    "7": [("soup-kale", 2, "2026-12-25 08:05", {"weekday": "friday", "meal_time": "breakfast"})],
}


@pytest.fixture
def load(local, tmp_path):
    publish_dishes(local, MENU)

    def import_ratings_text(text, scale=None, **options):
        path = tmp_path / "ratings.csv"
        path.write_bytes(text.encode(options.get("encoding", "utf-8")))
        return load_ratings(local, read_ratings(path, RatingsReadOptions(**options)), scale)

    return import_ratings_text


def get_stored_ratings(app_context):
    ids = {compute_dish_key(dish.id): dish.id for dish in MENU}
    return {
        diner.account.user_id: [
            (ids.get(e.dish), e.rating, f"{datetime.fromtimestamp(e.at, UTC):%F %R}", e.context)
            for e in (*past, *diner.feedback.recent)
        ]
        for diner, past in app_context.diners.iter_all()
    }


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN + "Total,,6.5,\n",
        CLEAN + "Summe:,,6.5,\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Ratings, winter\n\n" + CLEAN.replace("\n7", "\n,,,\n7"),
        "Customer ID;Item;Stars;Date\n"
        "ann;FISH-RICE;4,5;24.12.2026 19:30\n7;soup-kale;2;25.12.2026 8:05",
        "userId\trecipe_id\tscore\tdate\ttime\n"
        "ann\tfish-rice\t4.5/5\t12/24/2026\t7:30 PM\n 7 \tsoup-kale\t★★☆☆☆\t12/25/2026\t8:05 am",
        "Email,Title,Rating (1-5),Timestamp\n"
        "ann,Rice and Salmon Bowl,4.5 stars,2026-12-24T19:30:00\n"
        "7,kale and water soup,2,25 Dec 2026 08:05",
    ],
)
def test_a_table_loads_the_same_however_it_was_saved(load, local, text):
    assert load(text).problems == []
    assert get_stored_ratings(local) == EXPECTED


def test_a_workbook_loads_like_its_text(local, tmp_path):
    publish_dishes(local, MENU)
    book = Workbook()
    book.active.append(["User", "Dish", "Rating", "Date"])
    book.active.append(["ann", "fish-rice", 4.5, datetime.fromisoformat("2026-12-24 19:30")])
    book.active.append([7, "soup-kale", 2, datetime.fromisoformat("2026-12-25 08:05")])
    book.save(tmp_path / "ratings.xlsx")
    load_ratings(local, read_ratings(tmp_path / "ratings.xlsx", RatingsReadOptions()))
    assert get_stored_ratings(local) == EXPECTED


@pytest.mark.parametrize(
    ("ratings", "scale", "stars"),
    [
        ("1 3 5", None, [1, 3, 5]),
        ("4 5", None, [4, 5]),
        ("1 7 10", None, [1, 3.67, 5]),
        ("0 50 100", None, [1, 3, 5]),
        ("no Yes", None, [1, 5]),
        ("-1 0 1", None, [1, 3, 5]),
        ("5/10 5/5 ★★★½ 0/5", None, [2.78, 5, 3.5, 1]),
        ("★☆☆☆☆ 1/5", None, [1, 1]),
        ("1 4", "1-4", [1, 5]),
        ("1 6", "6 to 1", [5, 1]),
    ],
)
def test_any_scale_is_stored_as_one_to_five(load, local, ratings, scale, stars):
    rows = [f"ann,{dish.id},{rating}" for dish, rating in zip(MENU, ratings.split(), strict=False)]
    load("\n".join(["user,dish,rating", *rows]), scale and RatingScale.parse(scale))
    assert [event[1] for event in get_stored_ratings(local)["ann"]] == stars


def test_a_slip_of_the_finger_does_not_change_the_scale(load):
    def with_slip(rows):
        return (
            "user,dish,rating\n"
            + "".join(f"{n},fish-rice,4\n" for n in range(rows))
            + "x,soup-kale,44"
        )

    with pytest.raises(InvalidInputError, match="--scale"):
        load(with_slip(20))
    loaded = load(with_slip(200))
    assert (loaded.scale, loaded.added) == ((1, 5), 200)
    assert str(loaded.problems[0]) == "ratings.csv, row 202: 44 is not on the scale of 1 to 5."


def test_loading_again_adds_only_what_is_new(load, local):
    orders = "customer,item\n" + "ann,fish-rice\n" * 300
    assert [load(orders).added for _ in range(2)] == [300, 0]
    loaded = load(orders + "ann,fish-rice\nann,soup-kale\n")
    assert (loaded.added, loaded.held_already, loaded.new_diners) == (2, 300, 0)
    assert len(get_stored_ratings(local)["ann"]) == 302


def test_loading_again_with_other_settings_corrects_the_whole_history(load, local):
    text = "user,dish,rating,date\n" + "".join(
        f"ann,fish-rice,4,{1798714800 + minute * 60}\n" for minute in range(-120, 180)
    )
    load(text)
    loaded = load(text, RatingScale(1, 10), time_zone="Europe/Paris")
    assert (loaded.added, loaded.corrected) == (0, 300)
    assert {(e[1], e[3]["weekday"]) for e in get_stored_ratings(local)["ann"]} == {
        (2.33, "thursday")
    }
    assert len(get_stored_ratings(local)["ann"]) == 300


def test_a_tills_export(load, local):
    load(
        "Customer Name,Customer Email,Item,Qty,Rate,Delivery Date,Status\n"
        "Jo Smith,jo@a.example,fish-rice,1,9.50,2026-03-02,Paid\n"
        "Jo Smith,jo@a.example,fish-rice,-1,9.50,2026-03-03,Paid\n"
        "Jo Smith,jo@b.example,soup-kale,2,4,2026-03-02,Paid\n"
        "Jo Smith,jo@b.example,fish-rice,1,9.50,2026-03-04,Cancelled\n"
        "Jo Smith,jo@b.example,fish-kale,1,9.50,2026-03-05,Not collected\n"
    )
    assert get_stored_ratings(local) == {
        f"jo@{host}.example": [(dish, None, "2026-03-02 00:00", {"weekday": "monday"})]
        for host, dish in (("a", "fish-rice"), ("b", "soup-kale"))
    }


def test_a_review_sites_export(load, local):
    load(
        "Member No,Recipe,Overall Rating,Review Date\n7.0,soup-kale,2.0 out of 5.0,2026-12-25 08:05"
    )
    assert get_stored_ratings(local) == {"7": EXPECTED["7"]}


def test_bad_rows_are_named_and_the_rest_load(load, local):
    bad = "bob,fish-rice,tasty,\n,fish-rice,3,\nbob,gone-dish,3,yesterday\nbob,fish-rice,3,,more\n"
    loaded = load(CLEAN + bad)
    assert sorted(
        (problem.row, problem.column, problem.skipped) for problem in loaded.problems
    ) == [
        (4, "rating", True),
        (5, "user", True),
        (6, "date", False),
        (7, None, True),
    ]
    assert loaded.unknown_dishes == ["gone-dish"]
    assert get_stored_ratings(local) == EXPECTED | {"bob": [(None, 3, "1970-01-01 00:00", {})]}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("user,dish,rating\nann,fish-rice,1", {}, "--scale"),
        ("user,dish,rating\nann,fish-rice,0\nbob,fish-rice,5", {}, "--scale"),
        ("user,dish\n", {}, "no rating or order"),
        ("who,dish\nann,fish-rice", {}, 'no user column; pass --map "Column=user"'),
        ("user,dish\nann,17", {}, "No dish in ratings.csv, such as '17'"),
        ("user,dish,date\nann,fish-rice,01/02/2026", {}, "--dates"),
        (CLEAN, {"map": ("Stars=rating",)}, 'names "stars"'),
        (CLEAN, {"map": ("rating=stars",)}, "Column=role"),
        (CLEAN, {"time_zone": "Berlin"}, "Europe/Berlin"),
    ],
)
def test_a_file_that_cannot_be_used_names_the_cause_and_stores_nothing(
    load, local, text, options, cause
):
    with pytest.raises(InvalidInputError, match=cause):
        load(text, **options)
    assert get_stored_ratings(local) == {}


@pytest.mark.parametrize(
    ("when", "zone", "context"),
    [
        ("1798714800", None, {}),
        ("1798714800000", "Europe/Berlin", {"weekday": "thursday", "meal_time": "lunch"}),
        (
            "2026-12-31T23:00:00Z",
            "America/New_York",
            {"weekday": "thursday", "meal_time": "dinner"},
        ),
        ("2026-12-31T00:00:00.000Z", "America/New_York", {"weekday": "thursday"}),
        (
            '"December 31, 2026 at 7:05 PM EST"',
            None,
            {"weekday": "thursday", "meal_time": "dinner"},
        ),
        (
            '"Thu, 31 Dec 2026 08:00:00 +0100"',
            None,
            {"weekday": "thursday", "meal_time": "breakfast"},
        ),
        ("2026-12-31", "Asia/Tokyo", {"weekday": "thursday"}),
    ],
)
def test_a_meal_time_takes_a_local_time(load, local, when, zone, context):
    load(f"user,dish,timestamp\nann,fish-rice,{when}", time_zone=zone)
    assert get_stored_ratings(local)["ann"][0][3] == context


def test_context_is_what_varies_for_a_user_and_for_a_dish(tmp_path):
    rows = [
        (user, dish, rating, n % 3, user.partition("-")[0], dish.partition("-")[0], f"review {n}")
        for n, (user, dish, rating, _) in enumerate(generate_history())
    ]
    rows[5:7] = [(*row[:4], slip, *row[5:]) for row, slip in zip(rows[5:7], ("", "x"), strict=True)]
    path = write_table(tmp_path / "r.csv", rows, "user,dish,rating,Hunger,diagnosis,category,text")
    table = read_ratings(path, RatingsReadOptions())
    assert table.ratings.distinct_contexts == [{"hunger": level} for level in "012"]
    table = read_ratings(path, RatingsReadOptions(map=("Hunger=ignore", "category=context")))
    assert {name for context in table.ratings.distinct_contexts for name in context} == {"category"}
