// Dietitian accounts and patient enrolment. No client data is read here.

import { ignoreNotFound, openConfirmDialog } from "../common/confirm.js";
import { formatDate } from "../common/dates.js";
import { announce, createButton, createList, el, openDialog } from "../common/dom.js";
import { renderInlineNotice } from "../common/errors.js";
import { reloadRoute } from "../common/navigation.js";
import { renderRow, renderRowList, renderScreen } from "./components.js";
import { openFormDialog, openSecretDialog, renderTextField } from "./forms.js";
import { callOperatorApi } from "./session.js";

/** Render the list of dietitians with their actions. */
export async function renderDietitiansScreen() {
  const { dietitians } = await callOperatorApi("GET", "/dietitians");
  return renderScreen({
    title: "Dietitians",
    lead: "They see their own clients’ taste and plans, and set limits that always hold.",
    actions: createButton("Add a dietitian", "primary", openAddDialog),
  }, dietitians.length
    ? el("div", { class: "panel" }, renderRowList(dietitians.map(renderDietitianRow)))
    : renderInlineNotice("No dietitians yet",
      ["Add one here and enrol your patients. A diner can also invite their own."]));
}

function renderDietitianRow(dietitian) {
  const createRowButton = (label, variant, onClick) =>
    Object.assign(createButton(label, `plain small ${variant}`, () => onClick(dietitian)),
      { ariaLabel: `${label}: ${dietitian.name}` });
  return renderRow(dietitian.name, `Since ${formatDate(dietitian.created_at)}`,
    createRowButton("Enrol a patient", "", openEnrolDialog), createRowButton("New link", "", confirmRenewLink),
    createRowButton("Remove", "danger", confirmRemove));
}

const showSignInLink = ({ name, token }) =>
  openSecretDialog(`Sign-in link for ${name}`,
    "Send it to them privately: whoever has it can see their clients. It cannot be shown again.",
    `${location.origin}/dietitian#token=${token}`, reloadRoute);

const openAddDialog = () =>
  openFormDialog("Add a dietitian", "Add",
    async (values) => showSignInLink(await callOperatorApi("POST", "/dietitians", values)),
    renderTextField("Name", { name: "name", maxlength: 80 },
      "Clients see it beside the limits that this dietitian sets."));

const confirmRenewLink = ({ id, name }) =>
  openConfirmDialog({
    question: `A new link for ${name}?`,
    warning: "Their present link stops working, on every device. They keep their clients.",
    confirmLabel: "Yes, make a new link",
    onConfirm: () => callOperatorApi("POST", `/dietitians/${id}/token`),
    onSuccess: showSignInLink,
  });

const confirmRemove = ({ id, name }) =>
  openConfirmDialog({
    question: `Remove ${name}?`,
    warning: "They lose access to all their clients. The limits that they set stay in force.",
    confirmLabel: "Yes, remove",
    onConfirm: () => callOperatorApi("DELETE", `/dietitians/${id}`).catch(ignoreNotFound),
    onSuccess() {
      announce(`Removed ${name}.`);
      reloadRoute();
    },
  });

function openEnrolDialog(dietitian) {
  // Persists across retries, in which the API no longer reports the diner as created.
  const createdDinerIds = new Set();
  async function enrolPatient({ user_id, client_name }) {
    const diner = await callOperatorApi("POST", "/admin/diners", { user_id: user_id.trim() });
    if (diner.created) createdDinerIds.add(diner.id);
    await callOperatorApi("POST", `/diners/${diner.id}/grants`, { client_name, dietitian: dietitian.id });
    const dialog = openDialog("confirm",
      el("h2", {}, "Enrolled"),
      el("p", {}, `${client_name} is now a client of ${dietitian.name}.`),
      createdDinerIds.has(diner.id) && createList("notes", [
        `Palate did not know the user id “${user_id.trim()}”, and has made a new diner for it. If this patient already uses Palate, check its spelling and letter case: limits would not reach them.`]),
      createButton("Done", "primary", () => dialog.close()));
  }
  openFormDialog(`Enrol a patient with ${dietitian.name}`, "Enrol", enrolPatient,
    renderTextField("Your user id for the patient",
      { name: "user_id", maxlength: 256, autocapitalize: "off", spellcheck: "false" },
      "Exactly as your own systems send it."),
    renderTextField("Name for the dietitian’s list", { name: "client_name", maxlength: 80 }));
}
