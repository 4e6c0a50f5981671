// A live count of the dishes that match the survey, and of those each restriction removes.

import { createButton, createList, el, setChildren } from "../common/dom.js";
import { renderError } from "../common/errors.js";
import { capitalize, formatCount, formatNumber } from "../common/format.js";
import { callDinerApi } from "./session.js";

const DEBOUNCE_MS = 200;

/**
 * Create the preview. `getEdits` returns null while the form is invalid. `consumeNotes` shows the notes
 * that belong to a field and returns the rest.
 */
export function createSurveyPreview(getEdits, consumeNotes, signal) {
  const headline = el("p", { role: "status" }, "Counting…");
  const meter = el("progress", { value: 0, "aria-hidden": "true" });
  const notesElement = el("div", { "aria-live": "polite" });
  const removals = el("div");
  const breakdown = el("section", { class: "panel breakdown", tabindex: -1 },
    el("h2", {}, "Your menu"), removals, notesElement);
  const detailsButton = createButton("", "quiet jump", () => breakdown.focus());
  const count = el("div", { class: "count" }, headline, meter, detailsButton);
  let latestRequestId = 0;
  let timer;

  function showCounts({ total, fitting, meals, removed, notes: allNotes }) {
    const notes = consumeNotes(allNotes);
    setChildren(headline, el("strong", {}, formatNumber(fitting)), fitting === 1 ? " dish left" : " dishes left");
    Object.assign(meter, { max: total, value: fitting });
    setChildren(removals,
      el("p", { class: "hint" },
        removed.length
          ? `${formatNumber(fitting)} of ${formatCount(total, "dish", "dishes")}, with ${formatCount(meals, "meal", "meals")}.`
          : "Nothing is hidden."),
      createList("removals", removed.map(({ label, dishes }) =>
        [el("span", {}, capitalize(label)), el("span", {}, `hides ${formatNumber(dishes)}`)])));
    setChildren(notesElement, createList("notes", notes));
    setChildren(detailsButton,
      notes.length > 0 ? `Read ${formatCount(notes.length, "note", "notes")}` : removed.length > 0 && "See why");
  }

  function showUnavailable(text, reason) {
    setChildren(headline, text);
    meter.value = 0;
    setChildren(removals);
    setChildren(notesElement, reason);
    setChildren(detailsButton, "See why");
  }

  async function fetchCounts(requestId) {
    const isStale = () => requestId !== latestRequestId || signal.aborted;
    const edits = getEdits();
    if (isStale()) return;
    try {
      const counts = edits && (await callDinerApi("POST", "/survey/preview", edits));
      if (isStale()) return;
      if (counts) showCounts(counts);
      else showUnavailable("Check your limits", createList("notes", ["A medical limit cannot be read as typed."]));
    } catch (error) {
      if (isStale()) return;
      showUnavailable("No count for now", renderError(error, scheduleUpdate));
    }
    count.classList.remove("stale");
  }

  function scheduleUpdate() {
    clearTimeout(timer);
    count.classList.add("stale");
    timer = setTimeout(fetchCounts, DEBOUNCE_MS, ++latestRequestId);
  }

  fetchCounts(latestRequestId);
  return { count, breakdown, update: scheduleUpdate };
}
