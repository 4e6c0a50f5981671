// Copy-to-clipboard controls.

import { announce, createButton, el } from "./dom.js";

const FEEDBACK_DURATION_MS = 2500;

/** Create a button that copies `text`. Without a clipboard, as over plain HTTP, it calls `selectText`. */
export function createCopyButton(variant, text, selectText) {
  const element = createButton("Copy", variant, async () => {
    try {
      await navigator.clipboard.writeText(text);
      element.textContent = "Copied";
    } catch {
      selectText();
      element.textContent = "Selected: copy it now";
    }
    announce(element.textContent);
    setTimeout(() => (element.textContent = "Copy"), FEEDBACK_DURATION_MS);
  });
  return element;
}

/** Create a read-only field with a copy button. Requires forms.css. */
export function createCopyField(label, text) {
  const input = el("input", {
    type: "text",
    readonly: true,
    value: text,
    "aria-label": label,
    onfocus: () => input.select(),
  });
  return el("div", { class: "entry copyable" }, input, createCopyButton("plain", text, () => input.focus()));
}
