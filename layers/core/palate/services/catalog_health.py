"""Report the data quality of the published catalog."""

from datetime import datetime

import numpy as np
from pydantic import Field

from palate.catalog.dish_table import DishTable
from palate.catalog.snapshot import Catalog
from palate.common.base_models import FrozenModel
from palate.models.data_quality import DataQualityReport
from palate.models.dish import Course
from palate.models.profile import Restrictions
from palate.models.verdicts import Allergen, Diet
from palate.recommender.restrictions import apply_restrictions
from palate.storage.snapshots import parse_snapshot_time

_ADVICE = {
    "unrecognised": "Say what each is made of in a text file, as in `house dressing: olive oil, "
    "mustard`, and run `palate catalog rebuild --vocabulary FILE`. The file replaces your earlier "
    "one. Add a recipe that the catalog lacks to the catalog, and spell out a general word, such "
    "as “sauce”, in its dish.",
    "without_ingredients": "These are hidden from diners with an allergy or a diet, unless their "
    "allergens are declared in full. Add the ingredients and import again.",
    "contradicted_claims": "The label is not trusted. Correct it or the ingredients, and import "
    "again.",
    "without_nutrition": "These come last under a goal, and are hidden under a medical limit. Add "
    "a serving's figures and import again.",
    "implausible_nutrition": "Goals and limits pass over these values. They are often a whole "
    "recipe's, or in another unit. Correct them and import again.",
    "rejected_photos": "These dishes show a drawn card. Replace the file, or keep a photo that "
    "does not look like food with `palate catalog import FILE --keep-photo ID`.",
}


class AllowedDishCounts(FrozenModel):
    """The dishes that are offered to a diner with only this allergy or diet."""

    name: str = Field(description="The allergen or diet.")
    dishes: int = Field(description="The number of allowed dishes.")
    meals: int = Field(description="How many of those dishes are meals.")


class PublishedCatalog(FrozenModel):
    """The contents and data quality of the published catalog."""

    id: str = Field(description="The snapshot's id.")
    source: str = Field(description="The name of the file that the dishes came from.")
    built_at: datetime = Field(description="When the snapshot was built.")
    sample: bool = Field(description="Whether this is the demo's catalog.")
    dishes: int = Field(description="The number of dishes.")
    courses: dict[Course, int] = Field(description="The number of dishes in each course.")
    not_fully_read: int = Field(
        description="The number of dishes with an unrecognised ingredient, or with no ingredients."
    )
    without_photo: int = Field(
        description="The number of dishes without a photo, including those whose photo was "
        "rejected."
    )
    allergens: list[AllowedDishCounts] = Field(description="The allowed dishes for each allergy.")
    diets: list[AllowedDishCounts] = Field(description="The allowed dishes for each diet.")
    checkup: DataQualityReport | None = Field(
        description="The data quality report. Null for an earlier release's snapshot, until "
        "`palate catalog rebuild`."
    )


class CatalogHealth(FrozenModel):
    """The published catalog, and advice on improving it."""

    catalog: PublishedCatalog | None = Field(description="Null before the first import.")
    advice: dict[str, str] = Field(description="What to do about each flaw that `checkup` has.")


def build_catalog_health(catalog: Catalog | None) -> CatalogHealth:
    """Summarise `catalog`, with advice for each issue in its quality report."""
    if catalog is None:
        return CatalogHealth(catalog=None, advice={})
    dishes, manifest, quality_report = catalog.dishes, catalog.manifest, catalog.quality_report
    published = PublishedCatalog(
        id=catalog.id,
        source=manifest.source,
        built_at=parse_snapshot_time(catalog.id),
        sample=manifest.sample,
        dishes=manifest.dishes,
        courses={course: np.count_nonzero(dishes.get_course_mask(course)) for course in Course},
        not_fully_read=np.count_nonzero(~dishes.fully_read),
        without_photo=np.count_nonzero(~dishes.has_photo),
        allergens=_count_allowed_dishes(dishes, Restrictions(allergens=tuple(Allergen))),
        diets=_count_allowed_dishes(dishes, Restrictions(diets=tuple(Diet))),
        checkup=quality_report,
    )
    issues = dict(quality_report or ())
    advice = {
        name: text for name, text in _ADVICE.items() if (issue := issues.get(name)) and issue.dishes
    }
    return CatalogHealth(catalog=published, advice=advice)


def _count_allowed_dishes(dishes: DishTable, restrictions: Restrictions) -> list[AllowedDishCounts]:
    """Count with the restriction filter itself, so that the counts match what diners get."""
    meals = dishes.get_course_mask(Course.MEAL)
    return [
        AllowedDishCounts(
            name=check.name,
            dishes=np.count_nonzero(check.passed),
            meals=np.count_nonzero(check.passed & meals),
        )
        for check in apply_restrictions(dishes, [restrictions]).checks
    ]
