// The inbox: recently passed venues and their current recommendations.

import { formatTime } from "../common/dates.js";
import { el } from "../common/dom.js";
import { renderInlineNotice } from "../common/errors.js";
import { callDinerApi } from "../diner/session.js";
import { createPollingView } from "./polling.js";
import { createRecommendationRenderer, renderVenuePanels } from "./recommendations.js";
import { fetchDiningContext, renderRestrictionSummary, renderVenueLayout } from "./shared.js";

/** Render the inbox screen. */
export async function renderInboxScreen({ signal }) {
  const renderRecommendations = createRecommendationRenderer(3);
  const fetchInbox = async () => ({ ...(await fetchDiningContext()), ...(await callDinerApi("GET", "/inbox")) });
  const renderInbox = (inbox) => [
    renderRestrictionSummary(inbox.profile),
    inbox.venues.length
      ? renderVenuePanels(inbox, renderRecommendations, ({ at }) => el("span", {}, `Passed at ${formatTime(at)}`))
      : renderInlineNotice("Your inbox is empty", ["A venue that you pass stays here for a few hours."]),
  ];
  const content = await createPollingView(fetchInbox, renderInbox, signal);
  return renderVenueLayout(el("h1", {}, "Places you passed"), content);
}
