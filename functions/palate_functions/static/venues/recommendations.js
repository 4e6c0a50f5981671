// Recommendations from a venue or the catalog, for a diner and their dining group.

import { openDishDialog } from "../common/dish-details.js";
import { renderDishRow } from "../common/dish-row.js";
import { createButton, createList, el } from "../common/dom.js";
import { formatDistance } from "../common/format.js";
import { callDinerApi } from "../diner/session.js";

const STATUS_LABELS = {
  open: "Open",
  closed: "Closed",
  no_menu: "No menu yet",
  menu_expired: "Menu expired",
  nothing_served: "Nothing served now",
};

/** Render a venue's status and distance. */
export const renderVenueFacts = ({ status, distance_m }, ...extraFacts) =>
  el("p", { class: "facts" },
    el("span", { class: `status ${status}` }, STATUS_LABELS[status]),
    distance_m !== null && el("span", {}, formatDistance(distance_m)),
    extraFacts);

/** Return the entries of `field` that all dishes share, so that they are shown once. */
const findCommonNotes = (dishes, field) =>
  dishes.length > 1 ? dishes[0][field].filter((note) => dishes.every((dish) => dish[field].includes(note))) : [];

/** Build a row button's attributes. `key` identifies the row and its dialog; `data-dish` is the dialog's data. */
const buildRowAttributes = (dish, venue, key) => ({
  "data-key": key,
  "data-dish": JSON.stringify({ ...dish, reasons: undefined }),
  onclick({ currentTarget }) {
    Object.assign(openDishDialog(callDinerApi, dish, { venue }).dataset, currentTarget.dataset);
  },
});

/**
 * Create a renderer that shows `initialCount` dishes per list and remembers expanded lists. Its `id` is
 * a venue id, or null for the catalog.
 */
export function createRecommendationRenderer(initialCount) {
  const expandedKeys = new Set();

  function renderRows(dishes, venue, name) {
    const key = `${name} ${venue}`;
    const [reasons, notes] = [findCommonNotes(dishes, "reasons"), findCommonNotes(dishes, "notes")];
    const items = dishes.map((dish) => renderDishRow(dish, buildRowAttributes(dish, venue, `${key} ${dish.id}`),
      [...reasons, ...notes]));
    const collapsedItems = expandedKeys.has(key) || items.length <= initialCount + 1 ? [] : items.slice(initialCount);
    for (const item of collapsedItems) item.hidden = true;
    function expandList({ currentTarget }) {
      expandedKeys.add(key);
      for (const item of collapsedItems) item.hidden = false;
      collapsedItems[0].querySelector("button").focus();
      currentTarget.remove();
    }
    return [
      createList("reasons", reasons),
      createList("cautions", notes.map((note) => `For all of these: ${note}`)),
      items.length > 0 && el("ol", { class: "lines" }, items),
      collapsedItems.length > 0 && createButton(`Show ${collapsedItems.length} more`, "quiet", expandList),
    ];
  }

  return ({ id, status, dishes, yours, notes }, isShared, headingTag) => {
    if (status !== "open") return notes.map((note) => el("p", { class: "hint" }, note));
    const renderDishGroup = (name, title, groupDishes, hint) =>
      el("div", { class: `part ${name}` },
        el(headingTag, {}, title), hint && el("p", { class: "hint" }, hint), renderRows(groupDishes, id, name));
    // The notes state how many dishes were withheld, and why a list is empty.
    return [
      isShared
        ? el("div", { class: "parts" },
          renderDishGroup("shared", "To share", dishes, !dishes.length && "Nothing here fits everyone."),
          renderDishGroup("yours", "Just for you", yours,
            yours.length ? "These may not suit the others." : "Nothing here fits you."))
        : dishes.length > 0 && el("div", { class: "part alone" }, renderRows(dishes, id, "alone")),
      createList("notes", notes),
    ];
  };
}

/** Render a panel per venue. `renderExtraFacts` adds to the line below the venue's name. */
export const renderVenuePanels = ({ venues, table, checked }, renderRecommendations, renderExtraFacts = () => null) => [
  venues.map((venue) =>
    el("article", { class: "panel stack venue" },
      el("header", {}, el("h2", {}, venue.name), renderVenueFacts(venue, renderExtraFacts(venue))),
      renderRecommendations(venue, table !== null, "h3"))),
  el("p", { class: "fine checked" }, checked),
];
