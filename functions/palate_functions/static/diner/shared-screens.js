// Screens that wrap the sections shared with the dietitian page.

import { el } from "../common/dom.js";
import { loadModule } from "../common/loading.js";
import { callDinerApi } from "./session.js";

/** Render the "My meal plan" screen. */
export async function renderPlanScreen({ signal }) {
  const { renderPlanSection } = await loadModule(new URL("../plan/section.js", import.meta.url));
  return el("section", { class: "stack" }, el("h1", {}, "My meal plan"), await renderPlanSection(callDinerApi, signal));
}

/** Render the "My care" screen. */
export async function renderCareScreen() {
  const { renderCareSection } = await loadModule(new URL("../care/section.js", import.meta.url));
  return el("section", { class: "account" }, el("h1", {}, "My care"), await renderCareSection(callDinerApi));
}
