// Like and dismiss controls for a dish.

import { announce, createButton, el, ignoreDoubleClick } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { navigate } from "../common/navigation.js";
import { callDinerApi } from "./session.js";

// The latest feedback wins, so a neutral rating undoes a like or dismissal.
const FEEDBACK_BY_STATE = { liked: { rating: 5 }, dismissed: { event: "dismissed" }, neutral: { rating: 3 } };

/** Return an idempotent function that saves `state` for `dish`. */
export function createFeedbackRequest(dish, state) {
  const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  return () => callDinerApi("POST", "/feedback", { dish, id, ...FEEDBACK_BY_STATE[state] });
}

/** Fetch the set of liked dish ids. */
export const fetchLikedIds = async () => new Set((await callDinerApi("GET", "/favourites?limit=0")).ids);

/** Create a dish's feedback controls. Each save updates `likedIds`, then calls `onChange(state)`. */
export function createDishFeedback(dish, likedIds, onChange) {
  const likeButtons = [];
  const updateLikeButtons = (isLiked) =>
    likeButtons.forEach((likeButton) => likeButton.setAttribute("aria-pressed", isLiked));
  const getState = () => (likedIds.has(dish.id) ? "liked" : "neutral");
  let stateBeforeDismissal;

  /** Create `submitState` and the `alert` for its errors. */
  function createSubmitter() {
    const { alert, runAction } = createActionRunner();
    function submitState(state) {
      const sendFeedback = createFeedbackRequest(dish.id, state);
      runAction(async () => {
        updateLikeButtons(state === "liked");
        try {
          await sendFeedback();
          if (state === "dismissed") stateBeforeDismissal = getState();
          if (state === "liked") likedIds.add(dish.id);
          else likedIds.delete(dish.id);
        } finally {
          updateLikeButtons(likedIds.has(dish.id));
        }
        onChange(state);
      });
    }
    return { alert, submitState };
  }

  function renderControls() {
    const { alert, submitState } = createSubmitter();
    // A double click on a card opens its dialog, and must not also press a button in it.
    const likeButton = createButton("Like", "like",
      ignoreDoubleClick(() => submitState(likedIds.has(dish.id) ? "neutral" : "liked")));
    likeButtons.push(likeButton);
    updateLikeButtons(likedIds.has(dish.id));
    return el("div", { class: "opinion", role: "group", "aria-label": dish.title },
      likeButton,
      createButton("Not for me", "dismiss", ignoreDoubleClick(() => submitState("dismissed"))),
      createButton("More like this", "alike",
        ignoreDoubleClick(() => navigate("similar", { state: { like: { id: dish.id, title: dish.title } } }))),
      alert);
  }

  /** Render the placeholder for a dismissed dish. */
  function renderUndoNotice() {
    const { alert, submitState } = createSubmitter();
    announce(`${dish.title} is hidden.`);
    return el("div", { class: "regret" },
      el("p", {}, el("strong", {}, dish.title), " won’t be suggested again."),
      createButton("Undo", "plain small", ignoreDoubleClick(() => submitState(stateBeforeDismissal))),
      alert);
  }

  return { renderControls, renderUndoNotice };
}

/** Cover `item` with the undo notice while its dish is dismissed. */
export function updateDismissedOverlay(item, feedback, state) {
  const oldNotice = item.querySelector(".regret");
  oldNotice?.remove();
  item.classList.toggle("dismissed", state === "dismissed");
  if (state === "dismissed") {
    document.querySelector("dialog")?.close();
    item.append(feedback.renderUndoNotice());
  }
  if (oldNotice || state === "dismissed") {
    item.querySelector(oldNotice ? "button" : ".regret button").focus({ preventScroll: true });
  }
}
