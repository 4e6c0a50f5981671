// A paginated list of dish cards.

import { openDishDialog, renderDishHeader, renderNutrition } from "../common/dish-details.js";
import { createButton, createList, el, setChildren } from "../common/dom.js";
import { createActionRunner, renderInlineNotice } from "../common/errors.js";
import { reloadRoute } from "../common/navigation.js";
import { createDishFeedback, updateDismissedOverlay } from "./feedback.js";
import { callDinerApi } from "./session.js";

const CARD_NUTRIENTS = ["calories", "protein_g", "fat_g"];

/** Fetch a page of dishes, adding the current `profile` and `fetchNext`. */
export async function fetchDishPage(fetchPage, cursor) {
  const [profile, page] = await Promise.all([callDinerApi("GET", "/profile"), fetchPage(cursor)]);
  return { ...page, profile, fetchNext: page.next && (() => fetchDishPage(fetchPage, page.next)) };
}

/** Render a page as cards, with a button that appends the next page. */
export function renderDishList({ dishes, notes, checked, profile, fetchNext }, likedIds) {
  if (!dishes.length) {
    return renderInlineNotice("Nothing here fits", notes,
      el("a", { class: "button primary", href: "#survey" }, "Review my restrictions"));
  }
  const notesElement = el("div", { class: "remarks" }, createList("notes", notes));
  const cards = el("ol", { class: "dishes" }, dishes.map((dish, index) => renderDishCard(dish, index, likedIds)));
  const { alert, runAction } = createActionRunner();
  const moreButton = createButton("Show more", "plain more", () => runAction(appendNextPage));

  async function appendNextPage() {
    const page = await fetchNext();
    if (!cards.isConnected) return;
    // The earlier pages are for an outdated profile.
    if (JSON.stringify(page.profile) !== JSON.stringify(profile)) return reloadRoute();
    const newCards = page.dishes.map((dish, index) => renderDishCard(dish, cards.children.length + index, likedIds));
    cards.append(...newCards);
    newCards[0]?.querySelector("button").focus({ preventScroll: true });
    notes = [...new Set([...notes, ...page.notes])];
    setChildren(notesElement, createList("notes", notes));
    fetchNext = page.fetchNext;
    if (!fetchNext) moreButton.remove();
  }

  return [notesElement, cards, alert, fetchNext && moreButton, el("p", { class: "fine checked" }, checked)];
}

function renderDishCard(dish, index, likedIds) {
  const feedback = createDishFeedback(dish, likedIds, (state) => updateDismissedOverlay(card, feedback, state));
  const detailsButton = createButton("Ingredients and allergens", "quiet open", () =>
    openDishDialog(callDinerApi, dish, { actions: feedback.renderControls() }));
  detailsButton.setAttribute("aria-describedby", `dish-${index}`);
  const card = el("li", { class: "dish" },
    el("img", { src: dish.image, alt: "", loading: index > 3 && "lazy" }),
    el("div", { class: "about" },
      renderDishHeader(dish, { id: `dish-${index}` }),
      createList("reasons", dish.reasons),
      renderNutrition(dish, CARD_NUTRIENTS, "Calories, protein and fat unknown"),
      createList("cautions", dish.notes),
      detailsButton,
      feedback.renderControls()));
  return card;
}
