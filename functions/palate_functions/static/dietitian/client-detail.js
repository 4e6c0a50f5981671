// One client's screen. Each section is an async function of `{ callApi, client, signal }`.

import { formatDate } from "../common/dates.js";
import { el } from "../common/dom.js";
import { renderError } from "../common/errors.js";
import { createNavLink, onTabResume, reloadRoute } from "../common/navigation.js";
import { renderPlanSection } from "../plan/section.js";
import { renderInitials, renderNoAccessScreen } from "./client-list.js";
import { renderLimitsSection, renderRecordSection } from "./limits.js";
import { renderNutritionSection } from "./nutrition.js";
import { renderOverviewSection } from "./overview.js";

const SECTIONS = {
  overview: ["Overview", renderOverviewSection],
  nutrition: ["Nutrition", renderNutritionSection],
  plan: ["Plan", ({ callApi, signal }) => renderPlanSection(callApi, signal)],
  limits: ["Limits", renderLimitsSection],
  record: ["Record", renderRecordSection],
};

/** Render a client's header, tabs and requested section. */
export async function renderClientScreen(account, id, requestedSection, signal) {
  const client = account.clients.find((item) => item.id === id);
  if (!client) return renderNoAccessScreen();
  const sectionName = Object.hasOwn(SECTIONS, requestedSection) ? requestedSection : "overview";
  const [, renderSection] = SECTIONS[sectionName];
  // Keep the tabs available if a section fails to load.
  const content = await renderSection({ callApi: account.createClientApi(id), client, signal }).catch((error) => {
    if (error.redirect) throw error;
    return el("div", { role: "alert" }, renderError(error, reloadRoute));
  });
  // A browser tab left open must stop showing a client who has revoked their grant.
  onTabResume(async () => {
    const hasLostAccess = await account.callApi("GET", "/clients")
      .then(({ clients }) => !clients.some((item) => item.id === id), (error) => error.status === 401);
    if (hasLostAccess && !signal.aborted) reloadRoute();
  }, signal);
  return el("section", { class: "client stack" },
    el("header", {},
      renderInitials(client.name),
      el("div", {}, el("h1", {}, client.name),
        el("p", { class: "fine unprinted" }, `Your client since ${formatDate(client.since)}`))),
    el("nav", { class: "tabs", "aria-label": "Sections" },
      Object.entries(SECTIONS).map(([name, [label]]) =>
        createNavLink(`client/${id}/${name}`, name === sectionName, label))),
    content);
}
