// The client list.

import { formatDate } from "../common/dates.js";
import { createList, el, setChildren } from "../common/dom.js";
import { renderInlineNotice, renderNotice } from "../common/errors.js";
import { formatCount } from "../common/format.js";
import { createSingleFieldForm, createTextField } from "../common/forms.js";
import { renderPanel } from "../common/panels.js";
import { acceptInvitation } from "./invitation.js";
import { SECRET_INPUT_ATTRIBUTES } from "./signin.js";

/** Strip accents and case, so that "zoe" matches "Zoë". */
const normalizeForSearch = (text) => text.normalize("NFKD").replaceAll(/\p{M}/gu, "").toLowerCase();

/** Render up to two initials of `name`. */
export const renderInitials = (name) =>
  el("span", { class: "monogram", "aria-hidden": "true" },
    (name.match(/(?<![\p{L}\p{M}])\p{L}/gu) ?? []).slice(0, 2).join("").toUpperCase());

/** Render the notice for a client whose grant has ended. */
export const renderNoAccessScreen = () =>
  renderNotice("You have no access to this client",
    "They may have revoked it, or left Palate. Limits that you set stay until they are removed.",
    el("a", { class: "button primary", href: "#clients" }, "Back to my clients"));

/** Render the searchable client list and the form to add a client. */
export function renderClientListScreen(account) {
  const { clients } = account;
  const results = el("div");
  const count = el("p", { class: "hint", role: "status" });

  function filterClients(text) {
    const words = normalizeForSearch(text).split(/\s+/);
    const matches = clients.filter(({ name }) => words.every((word) => normalizeForSearch(name).includes(word)));
    const totalLabel = formatCount(clients.length, "client", "clients");
    setChildren(count, matches.length < clients.length ? `${matches.length} of ${totalLabel}` : totalLabel);
    setChildren(results, createList("roster", matches.map(renderClientCard)) ||
      el("p", { class: "nothing" }, "No client has that name."));
  }

  filterClients("");
  return el("section", { class: "clients stack" },
    el("header", {},
      el("div", {}, el("p", { class: "eyebrow" }, account.name), el("h1", {}, "Clients"), clients.length > 0 && count),
      clients.length > 0 && el("input", {
        type: "search", "aria-label": "Search clients", placeholder: "Search by name", autocomplete: "off",
        oninput: ({ target }) => filterClients(target.value),
      })),
    clients.length
      ? results
      : renderInlineNotice("No clients yet",
        ["A client invites you from their Palate page, or a clinic’s operator enrols them with you."]),
    renderPanel("Add a client", "Open the link that they sent you, or paste it here.",
      createSingleFieldForm(createTextField("Invitation link", SECRET_INPUT_ATTRIBUTES), "Add", "plain",
        (text) => acceptInvitation(account, text))));
}

const renderClientCard = ({ id, name, since }) =>
  el("a", { href: `#client/${id}` },
    renderInitials(name),
    el("span", {}, el("strong", {}, name), " ", el("span", { class: "fine" }, `Since ${formatDate(since)}`)));
