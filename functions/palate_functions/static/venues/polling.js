// Polling for content that others can change: a dish sells out or gains an allergen, or a group member
// joins or adds an allergy.

import { announce, el, setChildren } from "../common/dom.js";
import { renderError } from "../common/errors.js";
import { onTabResume } from "../common/navigation.js";

const POLL_INTERVAL_MS = 10_000;

/** Render the result of `fetchData`, and update it on tab resume and periodically while the tab is visible. */
export async function createPollingView(fetchData, renderData, signal) {
  let shownData = await fetchData();
  let latestRequestId = 0;
  let isPending = false;
  const alert = el("div", { class: "alert", role: "alert" });
  const content = el("div", { class: "stack" }, renderData(shownData));

  async function poll() {
    const requestId = ++latestRequestId;
    isPending = true;
    const [result] = await Promise.allSettled([fetchData()]);
    if (requestId !== latestRequestId || signal.aborted) return;
    isPending = false;
    if (result.status === "rejected") {
      // Re-rendering would make screen readers repeat the error on every poll.
      if (!alert.firstChild) setChildren(alert, renderError(result.reason, poll, "This may be out of date."));
      return;
    }
    setChildren(alert);
    if (JSON.stringify(result.value) !== JSON.stringify(shownData)) {
      shownData = result.value;
      replaceContent(content, renderData(shownData));
    }
    // A dish's verdicts can change while its list stays the same.
    document.querySelector("dialog[data-key][open] .evidence")?.dispatchEvent(new Event("refresh"));
  }

  const timer = setInterval(() => {
    if (!document.hidden && !isPending) poll();
  }, POLL_INTERVAL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  if (signal.aborted) clearInterval(timer);
  onTabResume(poll, signal);
  return el("div", { class: "live stack" }, alert, content);
}

/** Replace the content, keeping focus. An open dialog closes if its dish is gone, and reopens if it changed. */
function replaceContent(content, children) {
  const focusedKey = content.contains(document.activeElement) && document.activeElement.dataset.key;
  const dialog = document.querySelector("dialog[data-key]");
  setChildren(content, children);
  const findByKey = (key) => content.querySelector(`[data-key="${CSS.escape(key)}"]`);
  const rowButton = dialog && findByKey(dialog.dataset.key);
  if (dialog && !rowButton) dialog.close();
  else if (dialog && rowButton.dataset.dish !== dialog.dataset.dish) rowButton.click();
  if (focusedKey) findByKey(focusedKey)?.focus({ preventScroll: true });
  announce("This screen has been brought up to date.");
}
