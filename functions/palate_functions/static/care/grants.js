// Granting and revoking a dietitian's access.

import { createCopyField } from "../common/clipboard.js";
import { ignoreNotFound, openConfirmDialog } from "../common/confirm.js";
import { formatDate } from "../common/dates.js";
import { announce, createList, el, setChildren } from "../common/dom.js";
import { createNameField, createSingleFieldForm } from "../common/forms.js";
import { renderPanelHeader } from "../common/panels.js";
import { renderQrCode } from "../common/qr.js";
import { renderEntryRow } from "./components.js";

const ACCESS_TERMS = {
  "They will": [
    "see your allergies, diet, goals and limits, also those from a medical record",
    "see your taste, and the dishes that you liked or passed on",
    "see and change your meal plan",
    "be able to set limits, which hide dishes from you",
  ],
  "They will not": [
    "see your position, which venues you visit or whom you eat with",
    "be able to change your own answers",
    "be able to download or erase your data",
  ],
};

/** Render the grants. `onRevoked` is needed because revoking changes which limits the diner may remove. */
export function renderGrantsPanel(callApi, grants, onRevoked) {
  const title = renderPanelHeader("Your dietitian",
    "Let a dietitian follow what you like and help you plan. You can revoke this at any time.");
  const entries = el("div");
  const invitationElement = el("div", { class: "offered", tabindex: -1, hidden: true });

  async function createInvitation(client_name) {
    const invitation = await callApi("POST", "/grants", { client_name });
    showGrants([...grants, invitation]);
    setChildren(invitationElement,
      invitation.qr && renderQrCode(invitation.qr, "QR code of the invitation"),
      el("div", { class: "stack" },
        el("div", {},
          el("h3", {}, "Give this link to your dietitian"),
          el("p", { class: "hint" },
            `It works once, until ${formatDate(invitation.expires_at)}, and is not shown again. Whoever opens it first gets access.`)),
        createCopyField("Invitation link", invitation.url)));
    invitationElement.dataset.grant = invitation.id;
    invitationElement.hidden = false;
    invitationElement.focus();
  }

  function confirmRevoke({ id, dietitian }) {
    openConfirmDialog({
      question: dietitian ? `Revoke ${dietitian.name}’s access?` : "Withdraw this invitation?",
      warning: dietitian
        ? "They will no longer see anything about you. Limits that they set stay until you remove them."
        : "Its link stops working. If somebody has just used it, they lose their access.",
      confirmLabel: dietitian ? "Yes, revoke" : "Yes, withdraw",
      async onConfirm() {
        await callApi("DELETE", `/grants/${id}`).catch(ignoreNotFound);
        return (await Promise.all([callApi("GET", "/grants"), onRevoked()]))[0];
      },
      onSuccess(remaining) {
        showGrants(remaining.grants);
        title.querySelector("h2").focus();
        announce(dietitian ? "Access revoked." : "Invitation withdrawn.");
      },
    });
  }

  function showGrants(newGrants) {
    grants = newGrants;
    if (!grants.some(({ id }) => id === invitationElement.dataset.grant)) setChildren(invitationElement).hidden = true;
    setChildren(entries, createList("entries", grants.map((grant) =>
      grant.dietitian
        ? renderEntryRow(grant.dietitian.name, `Has access, and knows you as ${grant.client_name}`, "Revoke",
          () => confirmRevoke(grant))
        : renderEntryRow("Open invitation",
          `In the name of ${grant.client_name}, until ${formatDate(grant.expires_at)}`, "Withdraw",
          () => confirmRevoke(grant)))));
    entries.hidden = !grants.length;
  }

  showGrants(grants);
  return el("section", { class: "panel stack grants" },
    title,
    entries,
    el("div", { class: "access" },
      Object.entries(ACCESS_TERMS).map(([heading, terms]) =>
        el("div", {}, el("h3", {}, heading), createList("", terms)))),
    createSingleFieldForm(createNameField("Your name, as they know you"), "Invite a dietitian", "primary",
      createInvitation),
    invitationElement);
}
