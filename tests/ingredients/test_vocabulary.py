"""Tests for the built-in foods, avoidable foods, and the operator's vocabulary file."""

import pytest

from palate.common.errors import InvalidInputError
from palate.common.text import tokenize_words
from palate.ingredients.avoidance import map_avoidable_names
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.word_lists import load_word_lists, split_list


def contains_avoided_food(assessment, name, own=""):
    return not assessment.foods.isdisjoint(
        map_avoidable_names(Vocabulary.load(own))[" ".join(tokenize_words(name))]
    )


@pytest.mark.parametrize(
    ("name", "hidden", "shown"),
    [
        ("mushrooms", "shiitake", "oysters"),
        ("coriander", "cilantro", "parsley"),
        ("cilantro", "coriander", "coriander seeds"),
        ("milk", "ghee", "coconut milk"),
        ("dairy", "feta", "vegan butter"),
        ("nuts", "peanuts", "nutmeg"),
        ("seafood", "anchovies", "seaweed"),
        ("shellfish", "mussels", "cod"),
        ("red meat", "chorizo", "chicken"),
        ("pork", "gelatine", "beef"),
        ("alcohol", "mirin", "wine vinegar"),
        ("legumes", "tofu", "rice"),
        ("nightshades", "paprika", "sweet potato"),
        ("spicy", "sriracha", "bell pepper"),
        ("chili", "jalapeños", "black pepper"),
        ("eggplant", "aubergine", "egg"),
        ("onions", "shallots", "fennel"),
        ("offal", "chicken livers", "chicken thighs"),
        ("liver", "chicken livers", "kidney beans"),
        ("beef", "sirloin", "tuna steak"),
        ("pasta", "gluten-free penne", "rice"),
        ("cheese", "pesto", "milk"),
        ("tomatoes", "ketchup", "tomatillo"),
        ("garlic", "aioli", "leek"),
        ("lactose", "cheddar", "oat milk"),
        ("casein", "butter", "tofu"),
        ("whey", "yogurt", "egg"),
        ("milk protein", "feta", "rice"),
        ("egg white", "omelette", "aubergine"),
        ("egg yolk", "2 eggs", "milk"),
        ("soy protein", "tofu", "lentils"),
        ("soy lecithin", "soy sauce", "lentils"),
        ("wheat flour", "spaghetti", "rice flour"),
        ("flour", "bread", "rice"),
        ("wheat gluten", "barley", "rice"),
        ("seitan", "seitan", "bread"),
        ("sesame oil", "tahini", "olive oil"),
        ("seed oils", "vegetable oil", "olive oil"),
        ("yeast", "baguette", "rice"),
        ("msg", "stock cube", "salt"),
        ("sugar", "maple syrup", "apples"),
        ("aspartame", "cola", "honey"),
        ("artificial sweeteners", "sucralose", "sugar"),
        ("oily fish", "mackerel", "cod"),
        ("pulses", "lentils", "bread"),
        ("nitrates", "bacon", "pork chops"),
        ("processed meat", "sausages", "chicken"),
        ("offal", "black pudding", "sirloin"),
        ("blue cheese", "gorgonzola", "cheddar"),
        ("rennet", "parmesan", "cheddar"),
    ],
)
def test_avoiding_knows_families_and_synonyms(judge, name, hidden, shown):
    assert contains_avoided_food(judge(hidden), name)
    assert not contains_avoided_food(judge(shown), name)


def test_a_listed_part_does_not_become_the_whole(judge):
    assert judge("honey").certain_foods.isdisjoint(map_avoidable_names(Vocabulary.load())["sugar"])
    assert judge("msg").allergens["celery"].verdict == "not_found"
    assert judge("yeast").allergens["wheat"].verdict == "not_found"


def test_every_name_is_read_as_its_own_food():
    vocabulary = Vocabulary.load()
    for name in [name for name, term in vocabulary.scanner.terms.items() if term.food]:
        (term,) = vocabulary.scanner.scan(name)
        assert term.food, name


def test_qualifiers_rule_out_known_foods():
    for rule in load_word_lists()["qualifiers"].values():
        assert set(split_list(rule["rules_out"])) <= Vocabulary.load().foods.keys()


@pytest.mark.parametrize(
    ("own", "line", "name", "expected"),
    [
        ("glorpnik: rice", "2 Glorpniks", "peanut", "not_found"),
        ("\ufeff# ours\r\nGlorpnik, zib: Peanuts\r\n", "zib", "peanut", "contains"),
        ("glorpnik: zib\nzib: rice; maybe egg", "glorpnik", "egg", "maybe"),
        ("glorpnik: may contain egg", "glorpnik", "egg", "maybe"),
        ("glorpnik: rice,\n  egg", "glorpnik", "egg", "contains"),
        ("glorpnik: tree_nut", "glorpnik", "tree_nut", "contains"),
        ("glorpnik: soy", "glorpnik", "wheat", "not_found"),
        ("glorpnik: stock", "glorpnik", "vegetarian", "maybe"),
        ("glorpnik: sauce", "glorpnik", "egg", "unknown"),
        ("glorpnik: nothing", "glorpnik tomatoes", "egg", "not_found"),
        ("[fish]\nglorpnik", "glorpnik fillets", "pescatarian", "no_conflict"),
        ("vegetable stock: water, leek", "1 l vegetable stock", "celery", "not_found"),
        ("vegetable stock: water, leek", "1 l vegetable broth", "celery", "maybe"),
        ("chicken stock: water, salt", "chicken stock", "vegetarian", "conflicts"),
        ("chocolate: chocolate; free of peanut", "chocolate", "peanut", "not_found"),
        ("chocolate: chocolate; free of peanut", "chocolate", "milk", "maybe"),
        ("house sauce: tomato, salt", "1 cup house sauce", "egg", "not_found"),
        ("house sauce: tomato, salt", "1 cup House Sauce", "egg", "not_found"),
        ("sauce: tomato, salt", "peanut sauce", "peanut", "contains"),
        ("sauce: tomato, salt", "lemon sauce", "egg", "unknown"),
        ("glorpnik: butter", "vegan glorpnik", "milk", "not_found"),
        ("special: peanut", "1 special", "peanut", "contains"),
    ],
)
def test_an_operators_foods(judge, own, line, name, expected):
    assessment = judge("1 cup water", "2 leeks", line, own=own)
    assert {**assessment.allergens, **assessment.diets}[name].verdict == expected


def test_an_operators_foods_can_be_avoided(judge):
    own = "glorpnik: shiitake\nstock: water"
    assert contains_avoided_food(judge("glorpnik", own=own), "mushrooms", own)
    assert contains_avoided_food(judge("glorpnik", own=own), "glorpnik", own)
    assert contains_avoided_food(judge("chicken stock", own=own), "stock", own)


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ("glorpnik", "say what “glorpnik” is made of"),
        ("glorpnik: zib", "“zib” is not a food"),
        ("glorpnik: rice; perhaps egg", "“perhaps egg” should begin with"),
        (": rice", "does not begin with a name"),
        ("glorpnik (rice): egg", "is not a name"),
        ("glorpnik: glorpnik", "made of itself"),
        ("ok: egg", "already defined in Your vocabulary, line 1"),
        ("or: rice", "a word that Palate needs"),
    ],
)
def test_a_bad_line_is_refused_with_its_number_and_cause(own, cause):
    with pytest.raises(InvalidInputError, match=f"line 2: .*{cause}"):
        Vocabulary.load(f"ok: rice\n{own}")
