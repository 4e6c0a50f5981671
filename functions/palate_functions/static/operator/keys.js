// Listing, creating and revoking operator keys.

import { ignoreNotFound, openConfirmDialog } from "../common/confirm.js";
import { formatDate } from "../common/dates.js";
import { announce, createButton, el } from "../common/dom.js";
import { reloadRoute } from "../common/navigation.js";
import { renderBadge, renderRow, renderRowList, renderScreen } from "./components.js";
import { openFormDialog, openSecretDialog, renderSelect, renderTextField } from "./forms.js";
import { callOperatorApi, getSession, signOut } from "./session.js";

// Cannot collide with a venue id, which never contains this character.
const ADMIN_SCOPE = "*";

/** Render the list of operator keys. */
export async function renderKeysScreen() {
  const [{ keys }, { venues }] = await Promise.all([
    callOperatorApi("GET", "/admin/keys"),
    callOperatorApi("GET", "/venues"),
  ]);
  const venueNames = new Map(venues.map(({ id, name }) => [id, name]));
  return renderScreen({
    title: "Keys",
    lead: "An admin key can act for any diner. A venue’s key can only change that venue.",
    actions: createButton("New key", "primary", () => openNewKeyDialog(venues)),
  }, el("div", { class: "panel" }, renderRowList(keys.map((key) => renderKeyRow(key, venueNames)))));
}

function renderKeyRow({ id, name, venue, created_at }, venueNames) {
  const [title, isOwn] = [name || "Unnamed key", id === getSession().id];
  const scope = venue ? renderBadge("idle", venueNames.get(venue) ?? venue) : renderBadge("warn", "Admin");
  async function revokeKey() {
    await callOperatorApi("DELETE", `/admin/keys/${id}`).catch(ignoreNotFound);
    announce(`Revoked ${title}.`);
    if (isOwn) signOut();
    else reloadRoute();
  }
  const warning = isOwn
    ? "You are signed in with this key, and will be signed out. If it is your last admin key, only the command “palate keys create” makes another."
    : "Whatever uses it stops working at once. This cannot be undone.";
  const revokeButton = createButton("Revoke", "plain small danger", () =>
    openConfirmDialog({ question: `Revoke ${title}?`, warning, confirmLabel: "Yes, revoke", onConfirm: revokeKey }));
  revokeButton.ariaLabel = `Revoke ${title}`;
  return renderRow([title, scope, isOwn && renderBadge("good", "You")],
    [`Made ${formatDate(created_at)} · `, el("code", {}, id)], revokeButton);
}

function openNewKeyDialog(venues) {
  async function createKey({ name, venue }) {
    const { key } = await callOperatorApi("POST", "/admin/keys", { name, venue: venue === ADMIN_SCOPE ? null : venue });
    openSecretDialog("Your new key", "Copy it now. Palate keeps only its hash, and cannot show it again.", key,
      reloadRoute);
  }
  openFormDialog("New key", "Make key", createKey,
    renderTextField("Name", { name: "name", maxlength: 80 }, "What it is for, such as “Till” or “App backend”."),
    renderSelect("It opens", "venue", [
      [ADMIN_SCOPE, "Everything (admin)"],
      ...venues.map(({ id, name }) => [id, `Only ${name}`]),
    ]));
}
