// Confirmation dialog for irreversible actions.

import { createButton, el, ignoreDoubleClick, openDialog } from "./dom.js";
import { createActionRunner } from "./errors.js";

/** Open a dialog that stays open until `onConfirm` succeeds. `onSuccess` gets its result and may move focus. */
export function openConfirmDialog({ question, warning, confirmLabel, cancelLabel = "Cancel", onConfirm, onSuccess }) {
  const { alert, runAction } = createActionRunner();
  async function handleConfirm() {
    const result = await onConfirm();
    dialog.close();
    onSuccess?.(result);
  }
  const dialog = openDialog("confirm",
    el("h2", {}, question),
    [warning].flat().map((part) => (typeof part === "string" ? el("p", {}, part) : part)),
    alert,
    el("div", { class: "actions" },
      el("button", { type: "button", class: "button plain", autofocus: true, onclick: () => dialog.close() },
        cancelLabel),
      // The second click of a double click must not confirm.
      createButton(confirmLabel, "primary", ignoreDoubleClick(() => runAction(handleConfirm)))));
}

/** Treat a 404 from DELETE as success: another user, or a request whose response was lost, deleted it. */
export const ignoreNotFound = (error) => (error.status === 404 ? null : Promise.reject(error));
