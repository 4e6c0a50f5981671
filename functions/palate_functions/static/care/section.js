// The care section: dietitians, imposed restrictions and medical record import.

import { el } from "../common/dom.js";
import { loadCareStyles } from "./components.js";
import { renderGrantsPanel } from "./grants.js";
import { createImposedPanel } from "./imposed.js";
import { renderRecordPanel } from "./record.js";

/** Load and render the diner's care panels. */
export async function renderCareSection(callApi) {
  const [{ grants }, profile, surveyOptions] = await Promise.all([
    callApi("GET", "/grants"), callApi("GET", "/profile"), callApi("GET", "/survey"), loadCareStyles(),
  ]);
  const imposedPanel = createImposedPanel(callApi, profile, {
    title: "Limits set for you",
    hint: "They hold beside your own answers, everywhere in Palate, until they are removed.",
    emptyText: "Nobody has set any.",
    diner: "you",
    getLockedHint: ({ set_by, name }) =>
      set_by === "dietitian"
        ? `To remove these, ask ${name}, or revoke their access first.`
        : "To remove these, ask the clinic or app that gave you Palate.",
  });
  return el("div", { class: "stack" },
    renderGrantsPanel(callApi, grants, imposedPanel.reload),
    imposedPanel.element,
    renderRecordPanel(callApi, surveyOptions, imposedPanel.showProfile));
}
