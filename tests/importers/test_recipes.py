"""Tests for importing JSON and Markdown in the formats of recipe programs and web sites."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from palate.common.errors import InvalidInputError

RECIPE = {
    "@type": "Recipe",
    "name": "Mac &amp;amp; cheese",
    "recipeIngredient": ["<b>200 g</b> macaroni", "<1 cup milk<br>cheddar, grated"],
    "recipeInstructions": [{"@type": "HowToSection", "itemListElement": [{"text": "Boil."}]}],
    "recipeYield": ["4", "4 servings"],
    "totalTime": "P0DT1H5M",
    "suitableForDiet": "https://schema.org/VegetarianDiet",
    "nutrition": {"@type": "NutritionInformation", "calories": "600 kcal", "sodiumContent": "1 g"},
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("one.json", RECIPE),
        ("list.json", [{"@type": "WebSite", "name": "Blog"}, RECIPE]),
        ("graph.json", {"@graph": [{"@type": "Person", "name": "Al"}, RECIPE]}),
        ("page.json", {"@type": "WebPage", "mainEntity": RECIPE | {"@type": ["Recipe", "Thing"]}}),
        ("lines.jsonl", [{"id": "mac-cheese", "jsonld": RECIPE}]),
        ("cookbook.zip", {"Mac/recipe.json": RECIPE | {"id": "0"}}),
        ("folder", {"mac.json": RECIPE, "authors/al.json": {"name": "Al"}}),
    ],
)
def test_a_schema_org_recipe_wherever_it_stands(dish, name, content):
    read = dish(content, name)
    assert (read.id, read.title, read.minutes) == ("mac-cheese", "Mac & cheese", 65)
    assert read.ingredients == ("200 g macaroni", "<1 cup milk", "cheddar, grated")
    assert (read.directions, read.declaration.claims) == (("Boil.",), ("vegetarian",))
    assert (read.nutrition.amounts, read.servings) == ({"calories": 600, "sodium_mg": 1000}, 4)


@pytest.mark.parametrize(
    ("size", "calories", "per"),
    [
        ("1/4 of recipe", 600, "serving"),
        ("350 g", 600, "serving"),
        ("100 g", 600, "100g"),
        ("whole recipe", 150, "serving"),
    ],
)
def test_schema_org_values_are_a_servings_unless_they_say_otherwise(dish, size, calories, per):
    read = dish(RECIPE | {"nutrition": {"calories": 600, "servingSize": size}}, "one.json")
    assert (read.nutrition.amounts, read.nutrition.per) == ({"calories": calories}, per)


def test_ingredients_as_objects_and_in_parts_are_kept(dish):
    egg = {"@type": "PropertyValue", "value": 2, "name": "eggs"}
    recipe = RECIPE | {
        "recipeIngredient": {"@type": "ItemList", "itemListElement": [egg, "flour"]},
        "hasPart": {"@type": "Recipe", "name": "Glaze", "recipeIngredient": "honey, butter"},
    }
    assert dish(recipe, "one.json").ingredients == ("2 eggs", "flour", "honey", "butter")


def test_a_menu_gives_its_items_their_section_price_and_warnings(dishes):
    korma = {
        "@type": "MenuItem",
        "name": "Korma",
        "offers": {"price": "9.5", "priceCurrency": "GBP"},
    }
    curries = {"@type": "MenuSection", "name": "Curries", "description": "May contain peanuts."}
    menu = {
        "@type": "Menu",
        "hasMenuSection": curries | {"hasMenuItem": korma},
        "hasMenuItem": [{"name": "Lassi", "allergens": "milk"}],
    }
    korma, lassi = dishes({"@type": "Restaurant", "name": "Raj", "hasMenu": menu}, "menu.json")
    assert (korma.course, korma.price, korma.currency) == ("Curries", 9.5, "GBP")
    assert korma.declaration.may_contain == ("peanut",)
    assert (lassi.declaration.contains, lassi.declaration.may_contain) == (("milk",), ())


def test_plain_json_with_groups(dishes):
    dal = {
        "name": "Dal",
        "ingredients": [{"name": "lentils", "amount": 80, "unit": "g", "id": 4}, "ghee"],
        "nutrition": {"per": "100g", "energy": {"value": 418.4, "unit": "kJ"}},
        "allergens": {"milk": True, "egg": False},
    }
    menu = {
        "name": "Cafe",
        "may_contain": ["sesame"],
        "sections": [{"name": "Hot", "items": [dal]}],
    }
    (read,) = dishes(menu, "menu.json")
    assert read.ingredients == ("80 g lentils", "ghee")
    assert (read.nutrition.amounts, read.nutrition.per) == ({"calories": 100}, "100g")
    assert (read.declaration.contains, read.declaration.may_contain) == (("milk",), ("sesame",))
    assert [one.id for one in dishes({"d1": dal, "egg-dal": dal}, "keyed.json")] == [
        "d1",
        "egg-dal",
    ]


def test_a_bad_line_or_file_costs_only_its_own_dish(read):
    lines = read('{"name": "A"}\n{"name": \n7\n{"name": ["B", "C"]}\n{"name": "D"}', "menu.jsonl")
    assert [entry.dish.title for entry in lines.entries] == ["A", "D"]
    assert [problem.row for problem in lines.problems if problem.skipped] == [2, 3, 4]
    directory_result = read({"a.json": "{", "b.json": RECIPE}, "folder")
    assert len(directory_result.entries) == 1
    assert str(directory_result.problems[0]).startswith("a.json: It is not valid JSON")


def test_a_mealie_export(read):
    pesto = {"name": "Pesto", "recipe_ingredient": [{"note": "pine nuts"}]}
    recipe = {
        "id": "5b1e",
        "slug": "pasta",
        "name": "Pasta",
        "image": "xK2f",
        "recipe_servings": 2.0,
        "tags": [{"id": "1", "name": "Quick", "slug": "quick"}],
        "recipe_ingredient": [
            {"quantity": 1, "note": "200 g penne", "food": None, "disable_amount": True},
            {"title": "Top", "quantity": 2.0, "unit": {"name": "tbsp"}, "food": {"name": "feta"}},
            {"original_text": "oil or butter", "food": {"name": "oil"}, "note": "or lard"},
            {"quantity": 1, "referenced_recipe": pesto},
        ],
        "notes": [{"title": "Allergens", "text": "mustard"}],
        "nutrition": {"calories": "520", "sodium_content": "700", "fat_content": None},
    }
    files = {"recipes/pasta/pasta.json": recipe, "recipes/pasta/images/original.webp": b"photo"}
    (entry,) = read(files, "mealie.zip").entries
    assert entry.dish.ingredients == (
        *("200 g penne", "Top:", "2 tbsp feta", "oil or butter or lard", "Pesto:", "pine nuts"),
    )
    assert entry.dish.nutrition.amounts == {"calories": 520, "sodium_mg": 700}
    assert (entry.dish.id, entry.dish.tags, entry.photo()) == ("5b1e", ("Quick",), b"photo")
    assert entry.dish.declaration.contains == ("mustard",)


def test_a_mealie_backup_is_refused_by_name(read):
    with pytest.raises(InvalidInputError, match="backup of Mealie"):
        read({"recipes": [{"name": "Pasta"}], "recipes_ingredients": []}, "database.json")


TANDOOR = {
    "name": "Chili",
    "servings": 4,
    "working_time": 20,
    "waiting_time": 40,
    "steps": [
        {"ingredients": [{"food": {"name": "beans"}, "unit": {"name": "g"}, "amount": 400.0}]},
        {
            "instruction": "Top it.",
            "ingredients": [
                {"food": None, "note": "Garnish", "is_header": True},
                {"food": {"name": "yogurt"}, "amount": 0, "note": "or sour cream"},
            ],
        },
    ],
}


def test_tandoor_nutrition_is_per_serving_and_zero_is_unknown(read):
    recipe = TANDOOR | {"nutrition": {"calories": "500.0000", "fats": 0, "proteins": 22.5}}
    (entry,) = read({"1.zip": {"recipe.json": recipe, "image.png": b"photo"}}, "all.zip").entries
    assert entry.dish.ingredients == ("400 g beans", "Garnish:", "yogurt, or sour cream")
    assert entry.dish.nutrition.amounts == {"calories": 500, "protein_g": 22.5}
    assert (entry.dish.minutes, entry.photo()) == (60, b"photo")


def test_a_tandoor_total_that_lacks_a_food_stays_flagged(dish):
    total = {"name": "Calories", "unit": "kcal", "total_value": 1600, "missing_value": True}
    nutrition = dish(TANDOOR | {"food_properties": {"1": total}}, "recipe.json").nutrition
    assert (nutrition.amounts, nutrition.quality) == ({"calories": 400}, "incomplete")


def test_a_tandoor_step_that_stood_for_another_recipe_leaves_the_dish_unknown(dish):
    steps = [*TANDOOR["steps"], {"name": "", "instruction": "", "ingredients": []}]
    assert dish(TANDOOR | {"steps": steps}, "recipe.json").declaration.unread


PAGE = """---
title: "Pizza: the quick way"
date: 2021-03-30
tags: [quick, italian]
calories: 700
---

![Pizza](/pix/pizza.webp)
Thin and crisp.

- ⏲️ Prep time: 10 min
- 🍽️ Servings: 2

## Equipment

- A stone

## Ingredients

The quantities are for two.

### Base

1. One [pizza dough](/pizza-dough)
2. Leftover [chicken](../butter-chicken.md), from [Al](https://example.org/al)
   - **or** ham,
     sliced

| Amount | Food |
| --- | --- |
| 50 g | feta |

And some walnuts.

## Directions

- Bake.

## Served with

- Aioli

## Notes

May contain sesame.
"""


@pytest.mark.parametrize(
    "page", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n")], ids=["unix", "windows"]
)
def test_a_markdown_site(read, page):
    site = {
        "example.md": PAGE,
        "content/_index.md": "---\ntitle: Home\n---\n- a list",
        "content/quick-pizza.md": page,
        "static/pix/pizza.webp": b"photo",
    }
    reading = read(site, "site")
    (entry,), pizza = reading.entries, reading.entries[0].dish
    assert (pizza.id, pizza.title, pizza.days) == ("quick-pizza", "Pizza: the quick way", ())
    assert pizza.ingredients == (
        "Base:",
        "One [pizza dough](pizza-dough)",
        "Leftover [chicken](butter-chicken), from Al",
        "or ham, sliced",
        "50 g feta",
        "And some walnuts.",
        "Aioli",
    )
    assert (pizza.description, pizza.minutes, pizza.servings) == ("Thin and crisp.", 10, 2)
    assert (pizza.tags, pizza.nutrition.amounts) == (("quick", "italian"), {"calories": 700})
    assert pizza.declaration.may_contain == ("sesame",)
    assert (entry.photo(), reading.problems) == (b"photo", [])


@pytest.mark.parametrize(
    "page",
    [
        "# Dal\n\n**Ingredients:**\n\n* lentils\n* ghee\n\nMethod\n\n* Boil.",
        "# Dal\n## INGREDIENTS (serves 2)\nlentils\nghee\n## Steps\nBoil.",
        "# Dal\n## Ingredients\n- lentils\n## Method\nBoil.\n### Tadka ingredients\n- ghee",
        '+++\ntitle = "Dal"\ningredients = ["lentils", "ghee"]\n+++\nBoil.',
        "---\nname: Dal\ningredients:\n  - lentils\n  - ghee\n---\nBoil.",
    ],
)
def test_other_markdown_layouts(dish, page):
    dal = dish(page, "recipe.md")
    assert (dal.title, dal.ingredients) == ("Dal", ("lentils", "ghee"))


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("---\ntitle: [Dal\n---\n", "unreadable front matter"),
        ("---\na: &a [x, x]\nb: [*a, *a]\n---\n", "aliases"),
        ("---\na: " + "[" * 60 + "]" * 60 + "\n---\n", "nested too deeply"),
        ("---\ntitle: Dal\n---\n1. Boil.", 'no heading "Ingredients"'),
    ],
    ids=lambda value: value[:20],
)
def test_a_markdown_recipe_that_cannot_be_read_is_reported(read, page, cause):
    (problem,) = read({"dal.md": page, "README.md": "# Our recipes"}, "folder").problems
    assert (problem.file, problem.skipped) == ("dal.md", True)
    assert cause in problem.cause


KEYS = st.sampled_from(
    """@type @graph @id id name title ingredients recipeIngredient recipe_ingredient steps food unit
    nutrition calories servingSize value image offers price allergens milk date servings totalTime
    tags notes hasMenuItem itemListElement properties property_type food_properties amount items
    referenced_recipe extras total_value diet""".split()  # noqa: SIM905
)
SCALARS = st.sampled_from(
    ["Recipe", "Menu", "1,250", "2,4,6", "-1", "1/0", "100 g", "Dal (A,1)", 10**400]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=8) | SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(KEYS, VALUES, max_size=5))
def test_no_value_in_one_document_costs_another_its_dish(read, values):
    starts = ({"name": "Dal"}, RECIPE, TANDOOR, {"name": "Dal", "recipe_ingredient": []})
    lines = [*(start | values for start in starts), {"id": "last", "name": "Rice"}]
    assert read(lines, "menu.jsonl").entries[-1].dish.title == "Rice"


@pytest.mark.parametrize("between", ["### For the preparation", "Note:", "## Sauce", "2 servings"])
def test_nothing_among_markdown_ingredients_hides_those_after_it(dish, between):
    page = f"# Dal\n## Ingredients\n- lentils\n\n{between}\n\n- ghee\n## Method\n1. Boil."
    assert "ghee" in dish(page, "dal.md").ingredients
