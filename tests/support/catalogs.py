"""Builds small synthetic catalogs."""

from functools import cache

from palate.models.dish import Dish
from palate.models.nutrients import Nutrition
from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.importers import DishEntry, ReadOptions, read_catalog
from palate_cli.server import SAMPLE_CATALOG_PATH


def build_dish(name, *ingredients, per="serving", quality="stated", **fields):
    """Build a dish, with nutrients as keywords: `build_dish("Dal", "lentils", calories=400)`."""
    amounts = {key: fields.pop(key) for key in list(fields) if key not in Dish.model_fields}
    nutrition = Nutrition(amounts=amounts, per=per, quality=quality)
    return Dish(
        **{"id": name, "title": name} | fields, ingredients=ingredients, nutrition=nutrition
    )


def publish_dishes(app_context, dishes, **settings):
    entries = [DishEntry(dish, f"row {row}") for row, dish in enumerate(dishes)]
    return import_catalog(
        app_context.files, entries, CatalogImportSettings(source="test", **settings)
    )


@cache
def load_sample_dishes():
    return [entry.dish for entry in read_catalog(SAMPLE_CATALOG_PATH, ReadOptions()).entries]
