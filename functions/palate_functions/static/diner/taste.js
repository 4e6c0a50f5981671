// The "My taste" screen: learned traits, the taste map and favourites.

import { ApiError } from "../common/api.js";
import { openConfirmDialog } from "../common/confirm.js";
import { fetchRecommendedDish, openDishDialog } from "../common/dish-details.js";
import { renderDishRow } from "../common/dish-row.js";
import { createButton, createList, el, setChildren } from "../common/dom.js";
import { createActionRunner, renderError } from "../common/errors.js";
import { capitalize, formatCount } from "../common/format.js";
import { loadModule } from "../common/loading.js";
import { renderActionRow, renderPanel } from "../common/panels.js";
import { listTasteTraits } from "../common/taste-summary.js";
import { createDishFeedback, createFeedbackRequest, updateDismissedOverlay } from "./feedback.js";
import { reloadOnProfileChange } from "./profile-summary.js";
import { renderRetakeRow } from "./retake.js";
import { callDinerApi } from "./session.js";

const INITIAL_ITEM_COUNT = 6;

/** Render the "My taste" screen. */
export async function renderTasteScreen({ signal, capabilities }) {
  const fetchTasteAndFavourites = () =>
    Promise.all([callDinerApi("GET", "/taste"), callDinerApi("GET", "/favourites")]);
  const [initialData, profile] = await Promise.all([fetchTasteAndFavourites(), callDinerApi("GET", "/profile")]);
  const likedIds = new Set(initialData[1].ids);
  const [lead, traitPanels, favouritesElement] = [
    el("p", { class: "hint" }),
    el("div", { class: "leanings" }),
    el("div"),
  ];
  const { alert, runAction } = createActionRunner();

  function showTaste([taste, favourites]) {
    setChildren(lead, taste.judged
      ? `Learned from the ${formatCount(taste.judged, "dish", "dishes")} that you have judged. Every like sharpens it.`
      : [el("a", { href: "#quiz" }, "Take the quiz"), ", or like a few dishes, and your taste will show here."]);
    setChildren(traitPanels, renderTraitPanel("You go for", taste, "liked"),
      renderTraitPanel("You tend to pass on", taste, "disliked"));
    setChildren(favouritesElement, renderFavouriteList(favourites, likedIds));
  }

  async function openFromMap(id, isRestored = false) {
    const dish = await fetchRecommendedDish(callDinerApi, id);
    if (signal.aborted) return;
    if (!dish && (likedIds.has(id) || isRestored)) throw new ApiError(404, "That dish is not served today.");
    if (!dish) return confirmRestoreDish(id);
    const feedback = createDishFeedback(dish, likedIds, (state) => {
      setChildren(actions, state === "dismissed" ? feedback.renderUndoNotice() : feedback.renderControls());
      actions.querySelector("button").focus();
      runAction(async () => showTaste(await fetchTasteAndFavourites()));
      dialog.addEventListener("close", loadMap);
    });
    const actions = el("div", {}, feedback.renderControls());
    const dialog = openDishDialog(callDinerApi, dish, { actions });
  }

  const confirmRestoreDish = (id) =>
    openConfirmDialog({
      question: "This dish is hidden",
      warning: "You said that it is not for you, or it is not served today.",
      confirmLabel: "Bring it back",
      cancelLabel: "Keep it hidden",
      onConfirm: createFeedbackRequest(id, "neutral"),
      onSuccess: () => runAction(() => loadMap().then(() => openFromMap(id, true))),
    });

  const mapContainer = el("div", {}, el("div", { class: "notice loading" }, el("div", { class: "plate" })));
  async function loadMap() {
    try {
      const { renderTasteMap } = await loadModule(new URL("../map/taste-map.js", import.meta.url));
      setChildren(mapContainer, await renderTasteMap(callDinerApi, (id) => runAction(() => openFromMap(id))));
    } catch (error) {
      if (!signal.aborted) setChildren(mapContainer, el("div", { role: "alert" }, renderError(error, loadMap)));
    }
  }

  showTaste(initialData);
  loadMap();
  reloadOnProfileChange(() => profile, signal);
  return el("section", { class: "my-taste stack" },
    el("header", { class: "heading" }, el("h1", {}, "My taste"), lead),
    traitPanels,
    el("div", { class: "sides" },
      renderPanel("On the map", null, mapContainer, alert),
      renderPanel("Favourites", null, favouritesElement)),
    capabilities.photos && renderActionRow("Seen something delicious?",
      "Show Palate a photo to find dishes like it, and to teach it your taste.",
      el("a", { class: "button plain", href: "#photo" }, "Start from a photo")),
    renderRetakeRow(signal));
}

function renderTraitPanel(title, taste, sentiment) {
  const traits = listTasteTraits(taste, sentiment);
  return traits.length > 0 && el("div", { class: `panel stack ${sentiment}` },
    el("h2", {}, title),
    createList("traits", traits.map(({ name, record }) =>
      [el("strong", {}, capitalize(name)), el("small", {}, record)])));
}

function renderFavouriteList({ dishes, hidden }, likedIds) {
  const rows = el("ol", { class: "lines" },
    dishes.slice(0, INITIAL_ITEM_COUNT).map((dish) => renderFavourite(dish, likedIds)));
  function expandList({ currentTarget }) {
    rows.append(...dishes.slice(INITIAL_ITEM_COUNT).map((dish) => renderFavourite(dish, likedIds)));
    rows.children[INITIAL_ITEM_COUNT].querySelector("button").focus();
    currentTarget.remove();
  }
  return [
    dishes.length ? rows : el("p", { class: "hint" }, "Dishes that you like, or pick in the quiz, gather here."),
    dishes.length > INITIAL_ITEM_COUNT &&
      createButton(`Show ${dishes.length - INITIAL_ITEM_COUNT} more`, "quiet", expandList),
    hidden > 0 && el("p", { class: "fine" },
      `Your restrictions hide ${formatCount(hidden, "favourite", "favourites")}.`),
  ];
}

/** Render a favourite. An unliked dish stays in the list, so that a misclick can be undone. */
function renderFavourite(dish, likedIds) {
  const feedback = createDishFeedback(dish, likedIds, (state) => {
    row.classList.toggle("unliked", state === "neutral");
    updateDismissedOverlay(row, feedback, state);
  });
  const onclick = () => openDishDialog(callDinerApi, dish, { actions: feedback.renderControls() });
  const row = renderDishRow(dish, { onclick }, [...dish.reasons, ...dish.notes]);
  return row;
}
