// The dining group screen, with catalog dishes that the group can share.

import { el } from "../common/dom.js";
import { renderActionRow } from "../common/panels.js";
import { callWithSession } from "../diner/session.js";
import { renderFoodCourtDemo } from "./demo.js";
import { renderCreateOrJoin, renderGroupPanel, renderInvitation } from "./group-membership.js";
import { createPollingView } from "./polling.js";
import { createRecommendationRenderer } from "./recommendations.js";
import { fetchDiningContext, renderRestrictionSummary, renderVenueLayout } from "./shared.js";

/** Render the diner's group, an invitation, or the forms to create or join a group. */
export async function renderTableScreen({ signal, capabilities }) {
  const invitationCode = history.state?.code;
  const renderRecommendations = createRecommendationRenderer(5);

  async function fetchGroup() {
    const context = await fetchDiningContext();
    const hasDishes = capabilities.catalog && context.group?.members > 1;
    return {
      ...context,
      recommendations: hasDishes && (await callWithSession("GET", `/tables/${context.group.id}/recommendations`)),
    };
  }

  const isInvited = (group) => invitationCode && invitationCode !== group?.code;

  function renderBody({ group, warning, recommendations }) {
    if (isInvited(group)) return renderInvitation(invitationCode, { group, warning }, signal);
    if (!group) return renderCreateOrJoin(warning, signal);
    return [
      renderGroupPanel(group, signal),
      capabilities.menus && renderActionRow("Eating out?",
        "While you are seated, every venue shows what your table can share.",
        el("a", { class: "button plain", href: "#near" }, "Find a venue")),
      renderFoodCourtDemo(capabilities),
      recommendations && [
        el("div", { class: "panel stack" },
          capabilities.menus && el("p", { class: "eyebrow" }, "From the whole catalog"),
          renderRecommendations({ ...recommendations, id: null, dishes: recommendations.shared }, true, "h2")),
        el("p", { class: "fine checked" }, recommendations.checked),
      ],
    ];
  }

  const renderGroup = (context) => [
    el("header", {},
      el("h1", {}, context.group && !isInvited(context.group) ? "Your table" : "Eat together"),
      !(context.group?.members > 1) &&
        el("p", { class: "lead" }, "Once two are seated, Palate finds dishes that everyone can share.")),
    renderRestrictionSummary(context.profile),
    renderBody(context),
  ];
  return renderVenueLayout(await createPollingView(fetchGroup, renderGroup, signal));
}
