// Helpers shared by the venue and dining group screens.

import { el } from "../common/dom.js";
import { setPendingRoute } from "../diner/pending-route.js";
import { renderProfileSummary } from "../diner/profile-summary.js";
import { callDinerApi, callWithSession } from "../diner/session.js";

/** Wrap `content` in the layout of these screens. */
export const renderVenueLayout = (...content) => el("section", { class: "outing stack" }, content);

/** Fetch the profile and dining group. Request dishes afterwards, so that they suit every counted member. */
export async function fetchDiningContext() {
  const [profile, { tables, warning }] = await Promise.all([
    callDinerApi("GET", "/profile"),
    callWithSession("GET", "/tables"),
  ]);
  return { profile, group: tables[0] ?? null, warning };
}

/** Render the profile summary, whose survey link returns to the current route. */
export function renderRestrictionSummary(profile) {
  const element = renderProfileSummary(profile);
  element.querySelector("a").addEventListener("click", () => setPendingRoute(location.hash.slice(1), history.state));
  return element;
}
