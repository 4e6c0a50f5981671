// The findings of a medical record import, and the user's resolutions of unresolved ones.

import { createButton, createList, el, openDialog, setChildren } from "../common/dom.js";
import { renderTags } from "../common/panels.js";
import { formatRestrictions } from "../common/restrictions.js";
import { EMPTY_RESTRICTIONS, createRestrictionFields, renderRestrictionTags } from "./components.js";

const OUTCOME_LABELS = { unresolved: "Needs your decision", understood: "Understood", set_aside: "Not imported" };
const KIND_LABELS = { allergy: "Allergy or intolerance", order: "Diet order", record: "The record itself" };

/** Create the list. It fills `resolutions` in the API's format and calls `onResolved` after each change. */
export function createFindingList(findings, surveyOptions, onResolved) {
  const resolutions = {};

  function renderFindingCard(finding) {
    const element = el("div", { class: "statement", tabindex: -1 });
    const isUnresolved = finding.outcome === "unresolved";

    function setResolution(resolution) {
      if (resolution) resolutions[finding.id] = resolution;
      else delete resolutions[finding.id];
      updateCard().focus();
      onResolved();
    }

    const chooseRestrictions = () => openRestrictionDialog(finding, surveyOptions,
      resolutions[finding.id]?.restrictions, setResolution);

    function renderControls(resolution) {
      if (resolution) {
        return [
          resolution.restrictions && createButton("Change", "plain small", chooseRestrictions),
          createButton("Undo", "plain small", () => setResolution(null)),
        ];
      }
      if (!isUnresolved) return createButton("Add restrictions", "quiet", chooseRestrictions);
      return [
        createButton("Choose restrictions", "primary small", chooseRestrictions),
        createButton("Handled outside Palate", "plain small", () => setResolution({ handled_outside: true })),
      ];
    }

    function updateCard() {
      const resolution = resolutions[finding.id];
      element.classList.toggle("pending", isUnresolved && !resolution);
      return setChildren(element,
        el("p", { class: "eyebrow" }, KIND_LABELS[finding.kind]),
        el("strong", {}, finding.says),
        createList("hint", finding.reasons),
        renderTags([...new Set([
          finding.restrictions,
          resolution?.restrictions ?? EMPTY_RESTRICTIONS,
        ].flatMap(formatRestrictions))]),
        resolution?.handled_outside && el("p", { class: "outside" },
          "Palate will not screen dishes for what it did not understand here."),
        el("div", { class: "choices" }, renderControls(resolution)));
    }
    return updateCard();
  }

  const element = el("div", { class: "stack" },
    Object.entries(OUTCOME_LABELS).map(([outcome, title]) => {
      const cards = findings.filter((finding) => finding.outcome === outcome).map(renderFindingCard);
      return cards.length > 0 && el("div", {}, el("h3", {}, title), createList("statements", cards));
    }));
  const countUnresolved = () =>
    findings.filter(({ id, outcome }) => outcome === "unresolved" && !(id in resolutions)).length;
  return { element, resolutions, countUnresolved };
}

function openRestrictionDialog({ says, suggested }, surveyOptions, chosen, onResolve) {
  const fields = createRestrictionFields(surveyOptions, chosen ?? suggested ?? EMPTY_RESTRICTIONS);
  const errorElement = el("p", { class: "mistake", role: "alert" });
  function applyRestrictions() {
    if (!fields.reportValidity()) return;
    const restrictions = fields.value();
    if (!formatRestrictions(restrictions).length) return setChildren(errorElement, "Choose at least one restriction.");
    dialog.close();
    onResolve({ restrictions });
  }
  const dialog = openDialog("choosing",
    el("div", { class: "stack" },
      el("h2", { tabindex: -1, autofocus: true }, "What should Palate screen for?"),
      el("blockquote", {}, says),
      suggested && !chosen && el("div", { class: "suggested" },
        el("p", { class: "hint" }, "Filled in as a guess, for you to check:"), renderRestrictionTags(suggested)),
      fields.element),
    el("footer", {},
      errorElement,
      el("div", { class: "actions" }, createButton("Cancel", "plain", () => dialog.close()),
        createButton("Use these", "primary", applyRestrictions))));
}
