import pytest

from palate.ingredients.assessor import assess_catalog
from palate.ingredients.vocabulary import Vocabulary
from palate.models.dish import Declaration, Dish


@pytest.fixture(scope="session")
def judge():
    """Return a function that assesses one dish from its ingredient lines and other fields."""

    def assess_test_dish(*ingredients, title="Dish 1", beside=(), own="", declared=None, **fields):
        declaration = Declaration(**declared or {})
        dish = Dish(id="1", title=title, ingredients=ingredients, declaration=declaration, **fields)
        return next(assess_catalog([dish, *beside], Vocabulary.load(own)))

    return assess_test_dish
