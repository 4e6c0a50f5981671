"""A catalog of pizzas, salads and soups, whose photos the colour model can tell apart."""

from palate_batch.catalog.jobs import CatalogImportSettings, import_catalog
from palate_batch.importers import DishEntry
from palate_batch.photos.jobs import build_zero_shot_model, publish_model
from tests.photos.images import generate_photo
from tests.support.catalogs import build_dish

KINDS = {"pizza": ("flour", 800), "salad": ("lettuce", 200), "soup": ("carrot", 400)}
EXTRAS = ("tomato", "onion", "peanuts", "spinach", "mushrooms", "olives", "leek", "corn")


def build_entries(photos=True):
    """Build catalog entries with ids like "pizza-peanuts"."""
    entries = []
    for kind, (base, calories) in KINDS.items():
        for seed, extra in enumerate(EXTRAS):
            dish = build_dish(
                f"{kind}-{extra}",
                base,
                extra,
                title=f"{extra} {kind}",
                course="meal",
                calories=calories + 10 * seed,
            )
            photo = generate_photo(kind, seed)
            entries.append(
                DishEntry(dish, f"row {len(entries)}", photos and (lambda photo=photo: photo))
            )
    return entries


def import_photo_catalog(app_context, model, dishes=None, **settings):
    settings = CatalogImportSettings(source="test", model=model, **settings)
    return import_catalog(app_context.files, dishes or build_entries(), settings)


def install_photo_model(app_context, model, names=tuple(KINDS)):
    return publish_model(
        app_context.files, model, build_zero_shot_model(app_context.files, model, names)
    )


def get_dish_kinds(dishes):
    return {dish["id"].partition("-")[0] for dish in dishes}
