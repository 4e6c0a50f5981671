"""Export catalogs and the import template, with column names that the readers recognise."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from palate.common.errors import ConflictError, InvalidInputError
from palate.models.dish import Dish
from palate.models.nutrients import Nutrient
from palate_batch.importers import limits
from palate_batch.importers.writing import write_rows

_EXPORT_MARKER_COLUMN = "exported_by"
_VERBATIM_FIELDS = (
    "id",
    "title",
    "description",
    "ingredients",
    "directions",
    "tags",
    "cuisine",
    "course",
)
_TEMPLATE = {
    "ID": ("lentil-soup", "cheese-toastie"),
    "Name": ("Red lentil soup", "Cheese toastie"),
    "Course": ("Main", "Main"),
    "Ingredients": (
        "red lentils; carrot; celery; olive oil; water; salt",
        "bread; cheddar; butter",
    ),
    "Allergens": ("celery", "wheat, milk"),
    "May contain": ("", "sesame"),
    "Tags": ("Soup", "Sandwich"),
    "Energy (kcal)": (380, 520),
    "Protein (g)": (19, 22),
    "Fat (g)": (11, 30),
    "Carbohydrate (g)": (48, 40),
    "Salt (g)": (1.4, 2.1),
    "Price": (4.5, 5),
    "Image": ("", ""),
}


def export_catalog(dishes: Iterable[Dish], read_photo: Callable[[str], bytes], path: Path) -> None:
    """Write a .csv or .jsonl file that imports as `dishes`, and a sibling directory of photos.

    `read_photo` returns the content for a photo id.
    """
    if path.is_file() and not _is_export(path):
        raise ConflictError(
            f"{path} exists already, and is not an earlier export. Give another name."
        )
    photo_directory = path.with_name(f"{path.stem}-photos")

    def iter_rows() -> Iterator[dict[str, Any]]:
        for dish in dishes:
            if dish.photo:
                photo_directory.mkdir(exist_ok=True)
                (photo_directory / f"{dish.photo}.webp").write_bytes(read_photo(dish.photo))
            yield _serialize_dish(dish) | {
                "image": dish.photo and f"{photo_directory.name}/{dish.photo}.webp"
            }

    write_rows(path, [*_serialize_dish(Dish(id="-", title="-")), "image"], iter_rows())


def _is_export(path: Path) -> bool:
    """Check for the marker column, since an operator's catalog may share the other column names."""
    try:
        with path.open("rb") as file:
            first_line = file.readline(limits.MAX_LINE_CHARACTERS)
    except OSError:
        return False
    # An export of no dishes may be empty.
    return not first_line or f'"{_EXPORT_MARKER_COLUMN}"'.encode() in first_line


def write_template(path: Path) -> None:
    """Write an example catalog to the new .csv file `path`."""
    if path.suffix.lower() != ".csv":
        raise InvalidInputError(f"{path.name} must end in .csv. Any spreadsheet opens that.")
    if path.exists():
        raise ConflictError(f"{path} exists already. Give another name.")
    rows = (
        dict(zip(_TEMPLATE, cells, strict=True)) for cells in zip(*_TEMPLATE.values(), strict=True)
    )
    write_rows(path, list(_TEMPLATE), rows)


def _serialize_dish(dish: Dish) -> dict[str, Any]:
    declared, nutrition = dish.declaration, dish.nutrition
    return {
        **{name: getattr(dish, name) for name in _VERBATIM_FIELDS},
        "allergens": declared.contains or (("none",) if declared.complete else ()),
        "may_contain": declared.may_contain,
        "claims": declared.claims,
        "unread_declarations": declared.unread,
        "declarations_complete": "yes" if declared.complete else None,
        "nutrition_per": nutrition.per if nutrition.amounts else None,
        "nutrition_quality": nutrition.quality if nutrition.amounts else None,
        **{nutrient.value: nutrition.amounts.get(nutrient) for nutrient in Nutrient},
        "servings": dish.servings,
        "minutes": dish.minutes,
        "price": dish.price,
        **{
            f"{role}_price": dish.role_prices.get(role) for role in ("student", "pupil", "employee")
        },
        "currency": dish.currency,
        "served_on": (*map(str, dish.days), *dish.weekdays),
        "available_from": dish.available_from and str(dish.available_from),
        "available_until": dish.available_until and str(dish.available_until),
        "url": dish.url,
        "notes": dish.notes,
        _EXPORT_MARKER_COLUMN: "palate",
    }
