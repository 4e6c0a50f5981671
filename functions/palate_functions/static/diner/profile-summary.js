// A one-line profile summary, so that the active restrictions are always visible.

import { el } from "../common/dom.js";
import { GOAL_LABELS, humanize } from "../common/format.js";
import { reloadRoute } from "../common/navigation.js";
import { formatRestrictionSource, formatRestrictions } from "../common/restrictions.js";
import { callDinerApi } from "./session.js";

/** Return labels for the diner's own restrictions and goals. */
export const formatProfileLabels = (profile) => [
  ...formatRestrictions(profile),
  ...Object.entries(profile.goals).map(([name, goal]) =>
    name === "calories" && goal === "reduce" ? "Fewer calories" : `${GOAL_LABELS[goal]} ${humanize(name)}`),
];

/** Render imposed and own restrictions as tags. */
export function renderProfileTags(profile) {
  const tags = [
    ...profile.imposed.flatMap((restrictions) =>
      formatRestrictions(restrictions).map((text) =>
        el("span", { class: "tag imposed", title: formatRestrictionSource(restrictions) }, text))),
    ...formatProfileLabels(profile).map((text) => el("span", { class: "tag" }, text)),
  ];
  return tags.length ? tags : el("span", { class: "tag" }, "No restrictions");
}

/** Render the tags with a link to the survey. */
export const renderProfileSummary = (profile) =>
  el("div", { class: "summary" }, renderProfileTags(profile), el("a", { href: "#survey" }, "Change my answers"));

/** Reload the route if the profile changed while the tab was hidden. */
export function reloadOnProfileChange(getShownProfile, signal) {
  document.addEventListener("visibilitychange", async () => {
    if (document.hidden) return;
    // When offline, keep the current list rather than show an error.
    const currentProfile = await callDinerApi("GET", "/profile").catch((error) =>
      (error.status === 0 ? getShownProfile() : null));
    if (!signal.aborted && JSON.stringify(currentProfile) !== JSON.stringify(getShownProfile())) reloadRoute();
  }, { signal });
}
