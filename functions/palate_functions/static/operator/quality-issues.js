// Data quality issues from the catalog import, in one collapsible section per type.

import { createButton, createList, el, setChildren } from "../common/dom.js";
import { capitalize, formatCount, formatNumber } from "../common/format.js";
import { renderInlineCode } from "../common/inline-code.js";
import { renderPanel } from "../common/panels.js";
import { renderBadge, renderRow, renderRowList } from "./components.js";

const INITIAL_ITEM_COUNT = 8;
const ISSUE_LABELS = {
  unrecognised: "Unrecognised ingredients",
  without_ingredients: "Missing ingredients",
  contradicted_claims: "Contradicted labels",
  without_nutrition: "Missing nutrition",
  implausible_nutrition: "Implausible nutrition",
  rejected_photos: "Rejected photos",
};

const formatDishCount = (number) => formatCount(number, "dish", "dishes");

/** Render the report's issues, each with its `advice`. */
export function renderQualityIssuesPanel(qualityReport, advice) {
  const names = Object.keys(ISSUE_LABELS);
  const passedChecks = names.filter((name) => qualityReport[name]?.dishes === 0);
  const failedChecks = names.filter((name) => qualityReport[name]?.dishes > 0);
  return renderPanel(failedChecks.length ? "To mend" : "Nothing to mend", null,
    failedChecks.length > 0 && el("div", {}, failedChecks.map((name) =>
      el("details", { class: "flaw" },
        el("summary", {}, el("span", {}, ISSUE_LABELS[name]),
          renderBadge("warn", formatDishCount(qualityReport[name].dishes))),
        el("div", { class: "stack" },
          el("p", { class: "hint" }, renderInlineCode(advice[name])),
          name === "unrecognised" ? renderPhraseIssues(qualityReport[name]) : renderDishIssues(qualityReport[name]))))),
    createList("cleared", passedChecks.map((name) => renderBadge("good", `No ${ISSUE_LABELS[name].toLowerCase()}`))),
    !qualityReport.rejected_photos && el("p", { class: "hint" },
      "Rejected photos are listed from the next import on."));
}

const renderPhraseIssues = ({ commonest, phrases: total }) =>
  renderTruncatedList(total, commonest.map(({ phrase, dishes: dishCount, example }) =>
    renderRow(phrase, `as in ${example.title}`, el("span", { class: "amount" }, formatDishCount(dishCount)))));

const renderDishIssues = ({ first, dishes: total }) =>
  renderTruncatedList(total, first.map(({ id, title, reason }) =>
    renderRow([title, el("code", {}, id)], capitalize(reason))));

/** Render the first few `items` with a button for the rest. `total` also counts those the API omitted. */
function renderTruncatedList(total, items) {
  const list = renderRowList(items.slice(0, INITIAL_ITEM_COUNT));
  const footer = el("div", {}, items.length > INITIAL_ITEM_COUNT &&
    createButton(`Show ${items.length - INITIAL_ITEM_COUNT} more`, "plain small", expandList));
  function expandList() {
    setChildren(list, items);
    setChildren(footer, total > items.length &&
      el("p", { class: "fine" }, `These are ${items.length} of ${formatNumber(total)}.`));
    items[INITIAL_ITEM_COUNT].tabIndex = -1;
    items[INITIAL_ITEM_COUNT].focus();
  }
  return [list, items.length > INITIAL_ITEM_COUNT && footer];
}
