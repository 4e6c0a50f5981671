// The restriction sets imposed on a diner, and their authors.

import { ignoreNotFound, openConfirmDialog } from "../common/confirm.js";
import { formatDate } from "../common/dates.js";
import { announce, createList, el, setChildren } from "../common/dom.js";
import { renderPanelHeader } from "../common/panels.js";
import { formatRestrictionSource } from "../common/restrictions.js";
import { renderEntryRow, renderRestrictionTags } from "./components.js";

/** Format a set's date and, for a record, its importer, whom the title omits. `dinerLabel` names the diner. */
function formatSetDetails({ author, set_by, name, at }, dinerLabel) {
  const importer = { diner: dinerLabel, dietitian: name, operator: "the operator" }[set_by];
  return author === "record" ? `Imported by ${importer} on ${formatDate(at)}` : formatDate(at);
}

/** Create the panel. `labels` holds reader-specific text; `onRemoved` gets the updated profile. */
export function createImposedPanel(callApi, profile, labels, onRemoved) {
  const title = renderPanelHeader(labels.title, labels.hint);
  const setList = el("div");
  const reloadProfile = async () => showProfile(await callApi("GET", "/profile"));

  function confirmRemove(restrictionSet) {
    openConfirmDialog({
      question: "Remove these limits?",
      warning: [
        renderRestrictionTags(restrictionSet),
        `${formatRestrictionSource(restrictionSet)}. Dishes that only these limits hide will be offered again.`,
      ],
      confirmLabel: "Yes, remove them",
      onConfirm: () =>
        callApi("DELETE", `/restrictions/${restrictionSet.id}`).catch(ignoreNotFound).then(reloadProfile),
      onSuccess(updatedProfile) {
        title.querySelector("h2").focus();
        announce("The limits are removed.");
        onRemoved?.(updatedProfile);
      },
    });
  }

  function showProfile(newProfile) {
    setChildren(setList,
      createList("entries", newProfile.imposed.map((restrictionSet) => [
        renderEntryRow(formatRestrictionSource(restrictionSet), formatSetDetails(restrictionSet, labels.diner),
          restrictionSet.removable && "Remove", () => confirmRemove(restrictionSet)),
        renderRestrictionTags(restrictionSet),
        restrictionSet.note !== "" && el("blockquote", {}, restrictionSet.note),
        !restrictionSet.removable && labels.getLockedHint &&
          el("p", { class: "fine" }, labels.getLockedHint(restrictionSet)),
      ])) || el("p", { class: "nothing" }, labels.emptyText));
    return newProfile;
  }

  showProfile(profile);
  const element = el("section", { class: "panel stack impositions" }, title, setList);
  return { element, showProfile, reload: reloadProfile };
}
