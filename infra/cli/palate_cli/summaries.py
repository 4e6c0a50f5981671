"""Text and JSON reports of the catalog commands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from palate.catalog.analysis import DishAnalysis
from palate_batch.catalog.jobs import CatalogImportResult
from palate_batch.catalog.quality_statistics import DataQualityStatistics
from palate_batch.importers import CatalogReadResult
from palate_cli.input_reporting import describe_columns, describe_problems
from palate_cli.terminal import MAX_LISTED_ITEMS, format_count, format_list

_MAX_UNRECOGNISED_PHRASES = 20


def describe_dish(analysis: DishAnalysis) -> str:
    """Format a dish's nutrition, verdicts and evidence."""
    dish = analysis.dish
    lines = [f"{dish.title}  ({dish.id}, {analysis.course})"]
    if amounts := dish.nutrition.amounts:
        figures = ", ".join(
            f"{nutrient.label} {amount:g} {nutrient.unit}" for nutrient, amount in amounts.items()
        )
        lines.append(f"  per {dish.nutrition.per}: {figures}")
    grouped = defaultdict(list)
    for name, finding in analysis.findings:
        if finding.verdict != "not_found":
            grouped[finding.verdict, finding.because].append(name)
    for (verdict, evidence_lines), names in grouped.items():
        evidence = f" <- {'; '.join(evidence_lines)}" if evidence_lines else ""
        lines.append(f"  {verdict}: {', '.join(names)}{evidence}")
    lines += [
        f"  implausible {nutrient.label}: {reason}"
        for nutrient, reason in analysis.implausible.items()
    ]
    lines += [f"  note: {note}" for note in (*analysis.assessment.conflicts, *dish.notes)]
    return "\n".join(lines) + "\n"


def serialize_dish_analysis(analysis: DishAnalysis) -> dict[str, Any]:
    """Build one line of `palate catalog check --json`."""
    dish, assessment = analysis.dish, analysis.assessment
    return {
        **dish.model_dump(mode="json", exclude={"photo", "course", "nutrition"}),
        "course": analysis.course,
        "nutrition": dish.nutrition.display_amounts,
        "nutrition_per": dish.nutrition.per,
        "nutrition_quality": dish.nutrition.quality,
        "implausible": analysis.implausible,
        "allergens": {name: finding._asdict() for name, finding in assessment.allergens.items()},
        "diets": {name: finding._asdict() for name, finding in assessment.diets.items()},
        "unrecognised": assessment.unrecognised,
        "conflicts": assessment.conflicts,
    }


def describe_read_result(
    read_result: CatalogReadResult, max_items: int | None = MAX_LISTED_ITEMS
) -> Iterator[str]:
    """Yield the dish count, columns, notices and problems of a catalog file."""
    yield f"Read {format_count(len(read_result.entries), 'dish')}."
    yield from describe_columns(read_result.columns)
    yield from read_result.notices
    yield from describe_problems(read_result.problems, max_items)


def describe_health(statistics: DataQualityStatistics) -> Iterator[str]:
    """Yield a catalog's data quality statistics."""
    yield f"Courses: {_format_named_counts(statistics.courses.most_common())}"
    yield (
        "Dishes left for each allergy or diet: "
        f"{_format_named_counts(statistics.allowed_counts.items())}"
    )
    for issue, remark in (
        (statistics.without_ingredients, "without ingredients: unknown, unless declared in full"),
        (
            statistics.without_nutrition,
            "without nutrition: last under a goal, hidden under a limit",
        ),
        (
            statistics.implausible_nutrition,
            "with implausible values, which goals and limits pass over",
        ),
        (statistics.contradicted_claims, "with a label that is contradicted or distrusted"),
    ):
        if issue.dish_count:
            yield f"{format_count(issue.dish_count, 'dish')} {remark}."
    phrases = [
        f"{number:>6,}  {phrase}" for phrase, number in statistics.unrecognised.most_common()
    ]
    heading = (
        "Unrecognised ingredients, by dishes blocked (`catalog import --vocabulary` adds yours):"
    )
    yield from format_list(heading, phrases, _MAX_UNRECOGNISED_PHRASES)


def describe_import(import_result: CatalogImportResult) -> Iterator[str]:
    """Yield the photo results, the changes and the outcome of an import."""
    photo_result = import_result.photo_result
    yield from format_list(
        f"{format_count(len(photo_result.problems), 'photo')} not used:", photo_result.problems
    )
    if photo_result.non_food_dish_ids:
        yield "To use a photo that does not look like food: --keep-photo ID, or --keep-all-photos."
    if photo_result.gate_error:
        yield f"Photos were not checked for logos and placeholders. {photo_result.gate_error}"
    if photo_result.model:
        cached = photo_result.photo_count - photo_result.embedded_count
        yield f"Photos: {photo_result.embedded_count:,} embedded, {cached:,} from the cache."
    elif photo_result.photo_count:
        photos = format_count(photo_result.photo_count, "photo")
        yield f"{photos} stored; taste comes from text alone."
    if import_result.quality_statistics is None:
        yield "The published catalog is already this one; nothing changed."
        return
    yield from describe_health(import_result.quality_statistics)
    for change, ids in import_result.changes._asdict().items():
        ellipsis = ", ..." if len(ids) > 5 else ""
        yield f"{len(ids):,} {change}" + (f": {', '.join(ids[:5])}{ellipsis}" if ids else "")
    if import_result.is_repair:
        yield "The published catalog was damaged, and this import repaired it."
    yield f"Published {format_count(len(photo_result.dishes), 'dish')} as {import_result.snapshot}."


def serialize_import_result(
    read_result: CatalogReadResult, import_result: CatalogImportResult
) -> dict[str, Any]:
    """Build the output of `palate catalog import --json`."""
    photo_result = import_result.photo_result
    return {
        "snapshot": import_result.snapshot,
        "dishes": len(photo_result.dishes),
        **import_result.changes._asdict(),
        "photos": photo_result.photo_count,
        "embedded": photo_result.embedded_count,
        "photo_problems": photo_result.problems,
        "not_food": photo_result.non_food_dish_ids,
        "problems": read_result.problems,
        "columns": read_result.columns,
        "notices": read_result.notices,
        "unrecognised": import_result.quality_statistics
        and dict(import_result.quality_statistics.unrecognised.most_common()),
    }


def _format_named_counts(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts)
