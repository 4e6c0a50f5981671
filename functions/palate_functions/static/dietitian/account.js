// The dietitian's account. The token is the only credential, so every action explains its effect on it.

import { createCopyField } from "../common/clipboard.js";
import { openConfirmDialog } from "../common/confirm.js";
import { createButton, el } from "../common/dom.js";
import { formatCount } from "../common/format.js";
import { redirectTo } from "../common/navigation.js";
import { renderActionRow, renderPanel } from "../common/panels.js";
import { buildSignInLink, setToken } from "./session.js";
import { renderAuthLayout } from "./signin.js";

const SECRET_WARNING = "Whoever has it can see your clients, so treat it as a password.";

const renderSignInLinkField = ({ token }) => createCopyField("Your sign-in link", buildSignInLink(token));

function signOut() {
  setToken(null);
  redirectTo("clients");
}

/** Render the prompt to save a new sign-in link. */
export const renderSaveLinkScreen = (account) =>
  renderAuthLayout("Keep your sign-in link",
    "There is no password. This link is your way in on another device, or after you sign out.",
    renderPanel("Save it in a password manager", SECRET_WARNING, renderSignInLinkField(account)),
    createButton("Go to my clients", "primary", () => redirectTo("clients")));

/** Render the sign-in link and the sign-out, replace and delete actions. */
export function renderAccountScreen(account) {
  const renderConfirmRow = (title, hint, label, variant, confirmation) =>
    renderActionRow(title, hint, createButton(label, variant,
      () => openConfirmDialog({ confirmLabel: `Yes, ${label.toLowerCase()}`, ...confirmation })));
  return el("section", { class: "account" },
    el("h1", {}, account.name),
    renderPanel("Sign in on another device", `Open this link there. ${SECRET_WARNING}`,
      el("details", {}, el("summary", {}, "Show my sign-in link"), renderSignInLinkField(account))),
    renderConfirmRow("Sharing this device?", "Sign out, so that nobody else sees your clients.", "Sign out", "plain", {
      question: "Sign out?",
      warning: [
        "You will need this link to sign in again. Save it first, if you have not.",
        renderSignInLinkField(account),
      ],
      onConfirm: signOut,
    }),
    renderConfirmRow("Lost a device?", "A new link signs out every other device.", "Replace my link", "plain", {
      question: "Replace your sign-in link?",
      warning: "Your present link stops working at once. You get a new one to keep.",
      onConfirm: async () => setToken((await account.callApi("POST", "/token")).token),
      onSuccess: () => redirectTo("keep"),
    }),
    renderConfirmRow("Leave Palate", "Delete your account, and your access to every client.", "Delete my account", "plain danger", {
      question: "Delete your account?",
      warning: `You lose access to ${formatCount(account.clients.length, "client", "clients")} for good. ` +
        "The limits that you set stay, under your name, until each client removes them.",
      onConfirm: () => account.callApi("DELETE", ""),
      onSuccess: signOut,
    }));
}
