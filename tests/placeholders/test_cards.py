import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.common.errors import NotFoundError
from palate.models.dish import Declaration, Dish
from palate.placeholders import build_placeholder_code, render_placeholder
from palate.placeholders.assets import load_data_file, load_food_styles, load_forms
from palate.placeholders.spec import MAX_FOODS, SEED_COUNT, PlaceholderSpec

SHAPES = {"svg", "defs", "g", "use", "path", "circle", "ellipse", "rect", "pattern"}
FILTERS = {"filter", "feGaussianBlur", "feOffset", "feColorMatrix"}
FLESH = {name for name, food in load_food_styles().items() if food.role == "flesh"}
WORDS = sorted(
    {word for food in load_food_styles().values() for word in re.findall(r"\w+", food.words)}
)


def build_spec(title, **fields):
    return PlaceholderSpec.from_code(build_placeholder_code(Dish(id="dish", title=title, **fields)))


def check_picture(svg):
    """Assert that the SVG has only plain shapes and no text, and references only its own ids."""
    elements = list(ElementTree.fromstring(svg).iter())
    assert {element.tag.rpartition("}")[2] for element in elements} <= SHAPES | FILTERS
    assert not any(element.text or "style" in element.attrib for element in elements)
    ids = [element.get("id") for element in elements if element.get("id")]
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()([^")]*)', svg)) <= {f"#{name}" for name in ids}
    assert len(svg) < 14_000


@pytest.mark.parametrize(
    ("title", "form"),
    [
        ("Tomato soup", "soup"),
        ("CHICKEN NOODLE SOUP", "ramen"),
        ("Chicken, Leek and Potato Soup", "soup"),
        ("Pasta salad", "salad"),
        ("Steak with Radish Salad", "plate"),
        ("Crab cakes", "fritters"),
        ("Carrot cake", "cake"),
        ("Mac and Cheese", "bake"),
        ("Shepherd's Pie", "bake"),
        ("Cheeseburger", "burger"),
        ("Green Beans with Ham", "medley"),
        ("Blumenkohlcremesuppe", "soup"),
        ("Putenschnitzel, Pommes, Beilagensalat", "plate"),
        ("Currywurst mit Pommes", "plate"),
        ("Kartoffeln mit Spinat, dazu ein Salat (Ei,ML)", "medley"),
        ("今日の定食", "covered"),
    ],
)
def test_a_title_alone_chooses_the_form(title, form):
    assert build_spec(title).form == form


def test_tags_and_course_choose_the_form_when_the_title_does_not():
    assert build_spec("Misir wot", tags=("Stew",)).form == "stew"
    assert build_spec("Sunrise", course="drink").form == "drink"
    assert build_spec("Roast carrots", tags=("Cocktail Party",)).form == "medley"


def test_ingredients_give_the_toppings_and_the_sauce():
    lines = ("100 g canned tomatoes", "2 cups chickpeas", "60 g basmati rice", "1 egg", "mint")
    chosen = build_spec("House stew", ingredients=lines)
    assert (chosen.tint, chosen.foods) == ("red", ("chickpea", "rice", "basil"))
    assert load_food_styles()["chickpea"].colour in render_placeholder(chosen.code)


@pytest.mark.parametrize(
    ("title", "fields"),
    [
        ("Cauliflower steaks", {}),
        ("Tofu sausages", {}),
        ("Onion Steaks", {"ingredients": ("2 onions", "salt")}),
        ("Provolone Grinders", {}),
        ("Vegan chicken curry", {}),
        ("Chicken-free nuggets", {}),
        ("Carbonara without bacon", {}),
        ("Burger", {"ingredients": ("2 hamburger buns", "beef tomatoes", "lamb's lettuce")}),
        (
            "Greens",
            {
                "ingredients": (
                    "chicken, beef or vegetable stock",
                    "fish sauce",
                    "1 duck egg",
                    "lemon rind",
                )
            },
        ),
        ("Hot pot", {"ingredients": ("oyster mushrooms", "vegetarian sausages")}),
        ("Meatballs", {"tags": ("Vegetarian",)}),
        ("Meatballs", {"declaration": Declaration(claims=("vegan",))}),
        ("Gemüsefrikadelle mit Fleischtomaten", {}),
        ("Gemüseflammkuchen", {}),
        ("Bratwurst mit Brot, dazu Obst (vegan)", {}),
    ],
)
def test_no_meat_or_fish_on_a_dish_that_has_none(title, fields):
    assert not FLESH & set(build_spec(title, **fields).foods)


def test_no_form_adds_meat_or_fish_of_its_own():
    flesh_art = {load_food_styles()[name].whole for name in FLESH} - {""} | {
        "prawn",
        "rasher",
        "salami",
    }
    for layer in (layer for form in load_forms().values() for layer in form.layers):
        assert layer.otherwise not in FLESH
        assert not {layer.art, layer.as_art} & flesh_art


@pytest.mark.parametrize(
    ("title", "food"),
    [("Lemon Chicken", "chicken"), ("Tuna steak", "tuna"), ("Turkey meatballs", "meatball")],
)
def test_named_meat_or_fish_is_shown(title, food):
    assert FLESH & set(build_spec(title).foods) == {food}


@pytest.mark.parametrize("line", ["8 skin-on, bone-in chicken thighs", "1 (3 lb) chicken"])
def test_a_food_is_found_after_commas_and_brackets(line):
    assert build_spec("Sunday dinner", ingredients=(line,)).foods == ("chicken",)


def test_the_tables_agree():
    words, tints = load_data_file("words"), set(load_data_file("colours")["tints"])
    assert {*words["forms"], *words["hints"], "ramen", "plate", "medley", "covered"} == {
        *load_forms()
    }
    assert {*words["title_tints"], *words["blend_tints"], *words["sauce_tints"]} <= tints
    assert all({form.tint, *form.only_tints} <= tints for form in load_forms().values())


def test_every_form_and_food_can_be_drawn():
    for form in load_forms():
        check_picture(render_placeholder(PlaceholderSpec(form, "red", (), 0).code))
    for name in load_food_styles():
        for form in ("plate", "medley"):
            check_picture(render_placeholder(PlaceholderSpec(form, "red", (name,), 1).code))


@given(
    st.builds(
        PlaceholderSpec,
        st.sampled_from(sorted(load_forms())),
        st.sampled_from(sorted(load_data_file("colours")["tints"])),
        st.lists(st.sampled_from(sorted(load_food_styles())), max_size=MAX_FOODS).map(tuple),
        st.integers(0, SEED_COUNT - 1),
    )
)
def test_any_card_is_drawn_the_same_each_time(chosen):
    assert PlaceholderSpec.from_code(chosen.code) == chosen
    assert render_placeholder(chosen.code) == render_placeholder(chosen.code)
    check_picture(render_placeholder(chosen.code))


texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=12), max_size=8).map(" ".join)


@given(texts, st.lists(texts, max_size=30), st.lists(texts, max_size=4))
def test_any_dish_gets_a_short_code_that_can_be_drawn(title, ingredients, tags):
    code = build_placeholder_code(
        Dish(id="dish", title=f"<b>{title}", ingredients=ingredients, tags=tags)
    )
    assert re.fullmatch(r"[a-z0-9-]{1,100}", code)
    check_picture(render_placeholder(code))


@pytest.mark.parametrize(
    "code",
    [
        "",
        "soup",
        "soup-red",
        "soup-mauve-1",
        "broth-red-1",
        "soup-red-gravel-1",
        "soup-red-01",
        "soup-red-²",
        f"soup-red-{SEED_COUNT}",
        "soup-red" + "-pea" * (MAX_FOODS + 1) + "-1",
    ],
)
def test_an_unknown_code_is_not_found(code):
    with pytest.raises(NotFoundError, match="no such card"):
        render_placeholder(code)


@pytest.mark.real
def test_nearly_every_real_recipe_is_recognised(datasets):
    lines = (datasets / "epicurious/recipes.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    cards = [
        build_spec(row["title"], ingredients=row["ingredients"], tags=row["tags"]) for row in rows
    ]
    assert sum(chosen.form == "covered" for chosen in cards) < 0.03 * len(cards)
    for chosen in cards:
        check_picture(render_placeholder(chosen.code))
