// Catalog health: dishes available per allergen and diet, and data quality issues.

import { formatDateTime } from "../common/dates.js";
import { createList, el } from "../common/dom.js";
import { renderInlineNotice } from "../common/errors.js";
import { capitalize, formatAllergen, formatCount, formatNumber, parseNutrientName } from "../common/format.js";
import { renderInlineCode } from "../common/inline-code.js";
import { renderPanel } from "../common/panels.js";
import { renderBarChart, renderLegend } from "./charts.js";
import { renderColumns, renderScreen, renderStats } from "./components.js";
import { renderQualityIssuesPanel } from "./quality-issues.js";
import { callOperatorApi } from "./session.js";

const TITLE = "Catalog health";

// Rounded down, so that 100% means every dish.
const formatFlooredPercent = (part, total) => `${Math.floor((100 * part) / total)}%`;

/** Render the catalog health screen. */
export async function renderCatalogScreen() {
  const { catalog, advice } = await callOperatorApi("GET", "/admin/catalog");
  if (!catalog) {
    return renderScreen({ title: TITLE, lead: "How well your dishes can serve diners." },
      renderInlineNotice("No catalog yet",
        [renderInlineCode("Run `palate catalog import FILE` with a spreadsheet or a folder of recipes.")]));
  }
  const { checkup: qualityReport } = catalog;
  const source = catalog.sample ? "The sample catalog" : catalog.source;
  return renderScreen({ title: TITLE, lead: `${source}, built ${formatDateTime(catalog.built_at)}` },
    renderCatalogStats(catalog),
    qualityReport
      ? renderQualityIssuesPanel(qualityReport, advice)
      : createList("notes",
        [renderInlineCode("An earlier release built this catalog. Run `palate catalog rebuild` to see its unrecognised ingredients and its gaps in nutrition.")]),
    renderColumns(
      renderAvailabilityPanel("Left for each allergy", catalog.allergens, catalog),
      el("div", { class: "stack" }, renderAvailabilityPanel("Left for each diet", catalog.diets, catalog),
        qualityReport && renderNutrientsPanel(catalog))));
}

function renderCatalogStats({ dishes, courses, not_fully_read, without_photo, checkup: qualityReport }) {
  const buildCoverageStat = (label, missingCount, note, completeText) => missingCount == null
    ? [label, null, "Known after a rebuild"]
    : [
      label,
      formatFlooredPercent(dishes - missingCount, dishes),
      missingCount ? `${formatCount(missingCount, "dish", "dishes")} ${note}` : completeText,
    ];
  return renderStats(
    ["Dishes", formatNumber(dishes), `${formatCount(courses.meal, "meal", "meals")} among them`],
    buildCoverageStat("Recognised", not_fully_read, "with gaps", "Every ingredient is known"),
    buildCoverageStat("With nutrition", qualityReport?.without_nutrition.dishes, "without", "Every dish has figures"),
    buildCoverageStat("With a photo", without_photo, "with a drawn card", "Every dish has one"));
}

function renderAvailabilityPanel(title, rows, catalog) {
  const sortedRows = rows.toSorted((a, b) => a.dishes - b.dishes);
  return renderPanel(title, "What a diner with this one restriction can be offered.",
    renderBarChart(sortedRows.map(({ name, dishes, meals }) => ({
      label: formatAllergen(name),
      share: dishes / catalog.dishes,
      part: meals / catalog.dishes,
      text: [el("b", {}, formatNumber(dishes)), ` · ${formatCount(meals, "meal", "meals")}`],
    }))),
    renderLegend(["bar", "Meals"], ["bar faint", "Other dishes"]));
}

function renderNutrientsPanel({ dishes, checkup: qualityReport }) {
  const rows = Object.entries(qualityReport.believable).map(([name, knownCount]) =>
    ({
      label: capitalize(parseNutrientName(name).label),
      share: knownCount / dishes,
      text: [el("b", {}, formatFlooredPercent(knownCount, dishes)), ` · ${formatNumber(knownCount)}`],
    }));
  return rows.length > 0 && renderPanel("Nutrients", "The dishes that have a believable amount.", renderBarChart(rows));
}
