"""Tests for stable dish ids and catalog export."""

import csv

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from palate.common.errors import ConflictError, InvalidInputError
from palate_batch.importers import ReadOptions, read_catalog
from palate_batch.importers.export import export_catalog, write_template
from tests.support.catalogs import load_sample_dishes


def get_dish_ids(dishes):
    return {(dish.title, dish.course): dish.id for dish in dishes}


def test_ids_survive_reordering_and_edits(dishes):
    before = dishes("Name,Course,Price\nSoup,Starter,3\nSoup,Main,6\n麻婆豆腐,Main,8\nDal,Main,5")
    after = dishes("Name,Course,Price\nDal,Main,6\n麻婆豆腐,Main,9\nSoup,Main,7\nSoup,Starter,4")
    assert get_dish_ids(before) == get_dish_ids(after)
    assert len(set(get_dish_ids(before).values())) == 4


def test_a_spreadsheets_number_is_the_same_id_as_its_text(dish):
    assert dish({"Menu": [["ID", "Name"], [17, "Dal"]]}, "menu.xlsx").id == "17"
    assert dish("ID,Name\n007,Dal").id == "007"


def test_a_recipe_keeps_the_id_of_its_address_under_a_new_name(dish):
    recipe = {"@type": "Recipe", "url": "https://example.org/dal"}
    assert dish(recipe | {"name": "Dal"}, "a.json").id == dish(recipe | {"name": "D"}, "a.json").id


def test_two_rows_with_one_id_are_an_error_that_names_both(read):
    reading = read("ID,Name,Allergens\n1,Satay,peanut\n2,Dal,\n1,Rice,none")
    assert [entry.dish.title for entry in reading.entries] == ["Dal"]
    assert all(problem.skipped for problem in reading.problems)
    assert str(reading.problems[0]).startswith(
        'menu.csv, row 2: The id "1" is also that of menu.csv, row 4'
    )


def export_and_reimport(dishes, path):
    export_catalog(dishes, lambda photo: photo.encode(), path)
    reading = read_catalog(path, ReadOptions())
    assert reading.problems == []
    return reading.entries


CANTEEN = """Name,Date,Allergens,Diet,Calories per 100g,Student price,Currency,Ingredients,Notes
Käsespätzle,2027-01-11,"Ei, Xy; may contain nuts",vegetarian,150-170,1.234,EUR,,
Rice,Mon-Fri,none,"Low FODMAP, tree nut free",,,,,"Hot, very"
Salsa,,,,-1,0,$,"[""tomatoes, diced""]",
"""


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_an_export_imports_again_unchanged(dishes, tmp_path, name):
    catalog = load_sample_dishes() + dishes(CANTEEN, declarations_complete=True, decimal="point")
    assert [entry.dish for entry in export_and_reimport(catalog, tmp_path / name)] == catalog


TEXT = st.text("ab1 ,;|\"'=+-@[]()*#\n\t.é", max_size=12) | st.sampled_from(
    ["Total", "n/a", "Name"]
)


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(TEXT, TEXT, st.lists(TEXT, max_size=3), st.floats(0, 300))
def test_any_text_survives_an_export_and_none_is_a_formula(read, tmp_path, id, text, items, fat):
    row = {"id": id, "title": text, "description": text, "ingredients": items, "tags": items}
    catalog = [entry.dish for entry in read([row | {"fat": fat}], "in.jsonl").entries]
    for name in ("out.jsonl", "out.csv"):
        assert [entry.dish for entry in export_and_reimport(catalog, tmp_path / name)] == catalog
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [
            cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))
        ]


def test_photos_are_written_beside_an_export(tmp_path):
    (entry,) = export_and_reimport(
        [load_sample_dishes()[0].model_copy(update={"photo": "ab12"})], tmp_path / "out.csv"
    )
    assert entry.photo() == b"ab12"


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    def raise_missing_photo(photo):
        raise InvalidInputError("Lost.")

    export_and_reimport(load_sample_dishes(), path := tmp_path / "out.csv")
    earlier = path.read_bytes()
    with pytest.raises(InvalidInputError):
        export_catalog(
            [load_sample_dishes()[0].model_copy(update={"photo": "ab12"})],
            raise_missing_photo,
            path,
        )
    assert path.read_bytes() == earlier


@pytest.mark.parametrize("name", ["own.csv", "own.jsonl"])
def test_an_export_overwrites_no_other_file(tmp_path, name):
    (path := tmp_path / name).write_text(own := '{"id": "1", "title": "Dal"}')
    with pytest.raises(ConflictError):
        export_and_reimport(load_sample_dishes(), path)
    assert path.read_text() == own


def test_the_template_loads_cleanly_and_overwrites_nothing(tmp_path):
    write_template(path := tmp_path / "catalog.csv")
    reading = read_catalog(path, ReadOptions())
    assert (len(reading.entries), reading.problems) == (2, [])
    assert all(reading.columns.values())
    with pytest.raises(ConflictError):
        write_template(path)
