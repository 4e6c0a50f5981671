// Sign-in with a pasted token or a link, and the layout of the authentication screens.

import { ApiError } from "../common/api.js";
import { createButton, createList, el } from "../common/dom.js";
import { renderNotice } from "../common/errors.js";
import { createSingleFieldForm, createTextField } from "../common/forms.js";
import { redirectTo, reloadRoute } from "../common/navigation.js";
import { renderPanel } from "../common/panels.js";
import { callDietitianApi, extractSecret, pendingSecrets, setToken } from "./session.js";

const INVALID_TOKEN_HINT = "It may be cut short, or it has been replaced. The operator can give you a new one.";

/** Fetch the dietitian whose token is in `text`, adding that `token`; null if it is invalid. */
async function fetchTokenOwner(text) {
  const token = extractSecret(text, "dietitian");
  try {
    return token && { ...(await callDietitianApi(token, "GET", "/clients")), token };
  } catch (error) {
    if (error.status === 401) return null;
    throw error;
  }
}

/** Render the form that accepts a sign-in link, a token or an invitation. */
export const renderSignInForm = (variant) =>
  createSingleFieldForm(createTextField("Sign-in link or token", SECRET_INPUT_ATTRIBUTES), "Sign in", variant, async (text) => {
    const code = extractSecret(text, "grant");
    if (code) {
      pendingSecrets.set("grant", code);
      return reloadRoute();
    }
    const owner = await fetchTokenOwner(text);
    if (!owner) throw new ApiError(422, `That is no dietitian’s link or token. ${INVALID_TOKEN_HINT}`);
    setToken(owner.token);
    reloadRoute();
  });

/** Render the sign-in screen, explaining the sign-out if `wasSignedIn`. */
export const renderSignInScreen = (wasSignedIn) =>
  renderAuthLayout(
    wasSignedIn ? "You have been signed out" : "Know what your clients like",
    wasSignedIn
      ? "Your sign-in link was replaced, or your account was deleted."
      : "See their taste, plan their week, and set limits that always hold.",
    renderPanel("Sign in",
      "Paste the link that you saved, or get it under Account on a device where you are signed in.",
      renderSignInForm("primary")),
    renderPanel("New here?",
      "Ask a client to invite you from their Palate page. Their link makes your account. A clinic’s operator can also make one for you."));

/** Ask before signing in from a link; otherwise clients could be added to a stranger's account. */
export async function renderLinkConfirmationScreen(secret, account) {
  const owner = await fetchTokenOwner(secret);
  function finishSignIn(token) {
    pendingSecrets.remove("token");
    if (token) setToken(token);
    redirectTo("clients");
  }
  if (!owner) {
    return renderNotice("This link no longer works", INVALID_TOKEN_HINT,
      createButton("Continue", "primary", () => finishSignIn()));
  }
  const isReplacingAccount = account && account.id !== owner.id;
  return renderAuthLayout(`Sign in as ${owner.name}?`, "This device stays signed in until you sign out.",
    isReplacingAccount && createList("notes",
      [`This signs ${account.name} out, who will need their own link to sign in again.`]),
    el("div", { class: "actions" },
      createButton("Sign in", "primary", () => finishSignIn(owner.token)),
      createButton("Not now", "plain", () => finishSignIn())));
}

export const SECRET_INPUT_ATTRIBUTES = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };

/** Render the layout shared by the sign-in and invitation screens. */
export const renderAuthLayout = (title, lead, ...content) =>
  el("section", { class: "doorway stack" },
    el("header", {}, el("div", { class: "plate" }), el("h1", {}, title), el("p", { class: "lead" }, lead)),
    content);
