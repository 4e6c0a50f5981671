// Panel components.

import { el } from "./dom.js";

/** Render a focusable heading. `title` is a string or `[text, badge]`. */
export function renderPanelHeader(title, hint) {
  const [text, badge] = [title].flat();
  return el("div", { class: "titled" },
    el("div", {}, el("h2", { tabindex: -1 }, text), badge), hint && el("p", { class: "hint" }, hint));
}

/** Render a titled panel. */
export const renderPanel = (title, hint, ...children) =>
  el("section", { class: "panel stack" }, renderPanelHeader(title, hint), children);

/** Render a panel with `controls` beside its title. */
export const renderActionRow = (title, hint, ...controls) =>
  el("section", { class: "panel row" }, renderPanelHeader(title, hint), controls);

/** Render `labels` as tags, if any. */
export const renderTags = (labels, variant = "") =>
  labels.length > 0 && el("div", { class: "summary" },
    labels.map((text) => el("span", { class: `tag ${variant}` }, text)));
