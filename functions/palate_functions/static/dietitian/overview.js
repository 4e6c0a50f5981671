// A client's overview: restrictions, goals and taste.

import { renderRestrictionTags } from "../care/components.js";
import { ApiError } from "../common/api.js";
import { openConfirmDialog } from "../common/confirm.js";
import { fetchRecommendedDish, openDishDialog } from "../common/dish-details.js";
import { createButton, el } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { GOAL_LABELS, capitalize, formatCount, humanize } from "../common/format.js";
import { redirectTo } from "../common/navigation.js";
import { renderActionRow, renderPanel, renderTags } from "../common/panels.js";
import { formatRestrictionSource } from "../common/restrictions.js";
import { listTasteTraits } from "../common/taste-summary.js";
import { renderTasteMap } from "../map/taste-map.js";
import { loadFitSummary, renderNoteList } from "./fit-summary.js";

/** Render the client's restrictions, taste summary and taste map. */
export async function renderOverviewSection({ callApi, client, signal }) {
  const { alert, runAction } = createActionRunner();
  async function openDishById(id) {
    const dish = await fetchRecommendedDish(callApi, id);
    // Another client may be displayed by now.
    if (signal.aborted) return;
    if (!dish) {
      throw new ApiError(404, "Your client is not offered that dish: they dismissed it, or it is not served today.");
    }
    openDishDialog(callApi, dish);
  }
  const [profile, taste, fitSummary, map] = await Promise.all([
    callApi("GET", "/profile"), callApi("GET", "/taste"), loadFitSummary(callApi),
    renderTasteMap(callApi, (id) => runAction(() => openDishById(id))),
  ]);
  return [
    el("div", { class: "halves" },
      el("div", { class: "stack" }, renderRestrictionsPanel(profile, fitSummary), renderTastePanel(taste)),
      renderPanel("Taste map", "Dishes that fit, tinted by the chance that your client likes them.", map, alert)),
    renderActionRow("No longer your client?", "You lose access. Their data and the limits that you set stay.",
      createButton("End the relationship", "plain danger", () => confirmEndRelationship(callApi, client))),
  ];
}

const renderGroup = (title, content) =>
  el("div", { class: "group" }, el("h3", {}, title), content || el("p", { class: "hint" }, "None"));

const renderRestrictionsPanel = (profile, fitSummary) =>
  renderPanel("Restrictions and goals", null,
    renderGroup("Their own restrictions", renderRestrictionTags(profile)),
    profile.imposed.map((restrictionSet) =>
      renderGroup(formatRestrictionSource(restrictionSet), renderRestrictionTags(restrictionSet))),
    renderGroup("Their goals", renderTags(Object.entries(profile.goals).map(([name, goal]) =>
      `${capitalize(humanize(name))}: ${GOAL_LABELS[goal].toLowerCase()}`))),
    fitSummary);

function renderTastePanel(taste) {
  const { judged } = taste;
  if (!judged) {
    return renderPanel("Taste",
      "Your client has not taken the quiz yet. It takes about a minute, on their own Palate page.");
  }
  const renderTraitGroup = (title, name) =>
    renderGroup(title, renderNoteList(listTasteTraits(taste, name).map(({ name, record }) => [name, record]))
      || el("p", { class: "hint" }, "Nothing stands out yet."));
  return renderPanel("Taste", `From the ${formatCount(judged, "dish", "dishes")} that they have judged.`,
    el("div", { class: "sides" }, renderTraitGroup("Goes for", "liked"), renderTraitGroup("Passes on", "disliked")));
}

function confirmEndRelationship(callApi, { name, grant }) {
  openConfirmDialog({
    question: `End your work with ${name}?`,
    warning: "You will need a new invitation to see them again. The limits that you set stay until they remove them.",
    confirmLabel: "Yes, end it",
    onConfirm: () => callApi("DELETE", `/grants/${grant}`),
    onSuccess: () => redirectTo("clients"),
  });
}
