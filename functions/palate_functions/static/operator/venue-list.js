// The venue list.

import { el } from "../common/dom.js";
import { renderInlineNotice } from "../common/errors.js";
import { formatCount } from "../common/format.js";
import { renderInlineCode } from "../common/inline-code.js";
import { renderListFilter, renderScreen } from "./components.js";
import { callOperatorApi } from "./session.js";

/** Render a searchable card for each venue. */
export async function renderVenueListScreen() {
  const { venues } = await callOperatorApi("GET", "/venues");
  if (!venues.length) {
    return renderScreen({ title: "Venues", lead: "Places that serve food, each with its menu." },
      renderInlineNotice("No venues yet",
        [renderInlineCode("Add one with its menu by `palate venues import`, or by `PUT /v1/venues/{id}`.")]));
  }
  const cards = venues.toSorted((a, b) => a.name.localeCompare(b.name)).map(({ id, name }) =>
    el("li", {}, el("a", { class: "panel", href: `#venues/${id}` }, el("h2", {}, name), el("code", {}, id))));
  return renderScreen({
    title: "Venues",
    lead: `${formatCount(venues.length, "venue", "venues")}. Open one for its menu and its QR code.`,
  },
    renderListFilter("Find a venue", cards),
    el("ul", { class: "venues" }, cards));
}
