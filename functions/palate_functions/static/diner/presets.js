// Survey presets, which add allergens and tighten limits but never loosen them.

import { el, setChildren } from "../common/dom.js";
import { formatAllergen, formatLimit } from "../common/format.js";
import { dispatchInputEvent } from "../common/survey-fields.js";

/** Render a card for each preset, which applies it to `fields`. */
export function renderPresetList(presets, fields) {
  const notices = [...new Set(presets.map(({ notice }) => notice))];
  return el("div", { class: "presets" },
    presets.map((preset) => renderPresetCard(preset, fields)),
    notices.map((notice) => el("p", { class: "fine" }, notice)));
}

function renderPresetCard(preset, { allergens, limits }) {
  const status = el("p", { class: "applied", role: "status" });
  const describePreset = (bounds) =>
    [
      ...preset.allergens.map((name) => `No ${formatAllergen(name).toLowerCase()}`),
      ...Object.keys(preset.limits).map((name) => formatLimit(name, bounds[name])),
    ].join(" · ");

  function applyPreset() {
    // An invalid limit cannot be compared with the preset's.
    if (!limits.reportValidity()) return;
    allergens.add(preset.allergens);
    for (const [name, limit] of Object.entries(preset.limits)) limits.tighten(name, limit);
    dispatchInputEvent(status);
    setChildren(status, `Now set: ${describePreset(limits.value())}`);
    // The next edit may invalidate the status message.
    status.closest("form").addEventListener("input", () => setChildren(status), { once: true });
  }

  return el("div", { class: "preset" },
    el("p", {}, el("strong", {}, preset.name), describePreset(preset.limits)),
    el("button", {
      type: "button",
      class: "button plain small",
      "aria-label": `Add ${preset.name}`,
      onclick: applyPreset,
    }, "Add"),
    el("p", { class: "fine" }, preset.source),
    status);
}
