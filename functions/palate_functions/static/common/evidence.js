// A dish's allergen and diet verdicts, with their evidence.

import { createList, el, setChildren } from "./dom.js";
import { renderError } from "./errors.js";
import { capitalize, formatAllergen } from "./format.js";

const ALLERGEN_VERDICTS = {
  contains: "Contains",
  maybe: "May contain",
  unknown: "Could not tell",
  not_found: "Not found in what we checked",
};
const DIET_VERDICTS = {
  conflicts: "Conflicts with",
  maybe: "May conflict with",
  unknown: "Could not tell",
  declared: "Declared by its source",
  no_conflict: "No conflict found",
};

/** Render the result of `fetchExplanation`. A `refresh` event on the element refetches it. */
export function renderEvidence(fetchExplanation) {
  const element = el("div", { class: "evidence", onrefresh: refreshExplanation });
  let renderedJson;
  function showExplanation(explanation) {
    renderedJson = JSON.stringify(explanation);
    setChildren(element, renderExplanation(explanation));
    // Objections mean the profile or catalog changed after the list loaded, so they must be seen.
    element.querySelector(".objections")?.scrollIntoView({ block: "center" });
  }
  async function refreshExplanation() {
    // On failure, the next event retries.
    const explanation = await fetchExplanation().catch(() => null);
    if (explanation && JSON.stringify(explanation) !== renderedJson) showExplanation(explanation);
  }
  async function loadExplanation() {
    setChildren(element, el("h3", {}, "Allergens"), el("p", { class: "hint" }, "Looking them up…"));
    try {
      showExplanation(await fetchExplanation());
    } catch (error) {
      if (element.isConnected) setChildren(element, el("div", { role: "alert" }, renderError(error, loadExplanation)));
    }
  }
  loadExplanation();
  return element;
}

const renderExplanation = ({ fits, objections, allergens, diets, conflicts, checked }) => [
  !fits && el("div", { class: "failure objections", role: "alert" },
    el("strong", {}, "This dish no longer fits your restrictions."),
    createList("", objections.map(({ label, because }) => `${capitalize(label)}: ${because.join(" ")}`))),
  el("h3", {}, "Allergens"),
  renderFindings(allergens, ALLERGEN_VERDICTS, formatAllergen),
  el("h3", {}, "Diets"),
  renderFindings(diets, DIET_VERDICTS, capitalize),
  createList("notes", conflicts),
  el("p", { class: "fine" }, checked),
];

/** Group findings by verdict, most severe first. Names with equal evidence share a row. */
function renderFindings(findings, verdictLabels, formatName) {
  return Object.entries(verdictLabels).map(([verdict, title]) => {
    const namesByReason = new Map();
    for (const [name, finding] of Object.entries(findings)) {
      if (finding.verdict !== verdict) continue;
      const because = finding.because.join(" · ");
      namesByReason.set(because, [...(namesByReason.get(because) ?? []), formatName(name)]);
    }
    return namesByReason.size > 0 && el("div", { class: `finding ${verdict}` },
      el("h4", {}, title),
      createList("", [...namesByReason].map(([because, names]) => [names.join(", "), el("small", {}, because)])));
  });
}
