// The screen for one venue, opened by a QR link or a beacon.

import { el } from "../common/dom.js";
import { renderNotice } from "../common/errors.js";
import { callDinerApi } from "../diner/session.js";
import { renderFoodCourtDemo } from "./demo.js";
import { createPollingView } from "./polling.js";
import { createRecommendationRenderer, renderVenueFacts } from "./recommendations.js";
import { fetchDiningContext, renderRestrictionSummary, renderVenueLayout } from "./shared.js";

/** Render the venue in `history.state.seen`. */
export async function renderVenueScreen({ signal, capabilities }) {
  let sighting = history.state?.seen;
  if (!sighting) return "near";
  const renderRecommendations = createRecommendationRenderer(6);

  async function fetchVenue() {
    const context = await fetchDiningContext();
    const nearby = await callDinerApi("POST", "/sightings", { ...sighting, limit: 50 }).catch((error) => {
      if (error.status !== 404 && error.status !== 422) throw error;
      return { venues: [] };
    });
    // Report the beacon only once. Later polls request its venue by id.
    if (nearby.venues.length) sighting = { venue: nearby.venues[0].id };
    return { ...context, ...nearby, notify: null };
  }

  function renderVenue({ profile, group, venues: [venue], table, checked }) {
    if (!venue) {
      return renderNotice("We can’t find this venue",
        "Its code may be out of date. Ask the staff, or look under “Near me”.");
    }
    return [
      el("header", {},
        el("h1", {}, venue.name),
        renderVenueFacts(venue, table !== null && group && el("a", { href: "#table" }, `Table of ${group.members}`))),
      renderRestrictionSummary(profile),
      el("div", { class: "panel stack" }, renderRecommendations(venue, table !== null, "h2")),
      venue.status === "open" && el("p", { class: "fine checked" }, checked),
    ];
  }

  const content = await createPollingView(fetchVenue, renderVenue, signal);
  return renderVenueLayout(content, renderFoodCourtDemo(capabilities));
}
