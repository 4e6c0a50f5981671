// Accepting a client's invitation, with a new or an existing dietitian account.

import { ApiError, sendRequest } from "../common/api.js";
import { createButton } from "../common/dom.js";
import { renderNotice } from "../common/errors.js";
import { createNameField, createSingleFieldForm } from "../common/forms.js";
import { redirectTo } from "../common/navigation.js";
import { renderPanel } from "../common/panels.js";
import { extractSecret, pendingSecrets, setToken } from "./session.js";
import { renderAuthLayout, renderSignInForm } from "./signin.js";

const INVALID_INVITATION_HINT = "It is cut short, or was used or withdrawn, or has expired. Ask your client for a new one.";

function closeInvitation(screen) {
  pendingSecrets.remove("grant");
  redirectTo(screen);
}

/** Accept the invitation in `text` and open that client's screen. */
export async function acceptInvitation(account, text) {
  const code = extractSecret(text, "grant");
  if (!code) throw new ApiError(422, "That is not an invitation. Paste the whole link that your client sent.");
  closeInvitation(`client/${(await account.callApi("POST", "/clients", { code })).id}`);
}

async function createAccount(code, name) {
  const { token } = await sendRequest("POST", "/dietitians", { body: { name }, bearer: code }).catch((error) => {
    throw error.status === 401 ? new ApiError(422, `This invitation does not work. ${INVALID_INVITATION_HINT}`) : error;
  });
  setToken(token);
  closeInvitation("keep");
}

/** Render the invitation. `account` is null if no dietitian is signed in. */
export function renderInvitationScreen(secret, account) {
  const code = extractSecret(secret, "grant");
  if (!code) {
    return renderNotice("This invitation does not work", INVALID_INVITATION_HINT,
      createButton("Continue", "primary", () => closeInvitation("clients")));
  }
  return renderAuthLayout("A client has invited you",
    "You will see their taste, restrictions and meal plan, and can set limits for them.",
    account
      ? renderPanel(`Signed in as ${account.name}`, "The client will see this name.",
        createSingleFieldForm(null, "Add to my clients", "primary", () => acceptInvitation(account, code)))
      : [
        renderPanel("New to Palate?", "Your clients see your name beside the limits that you set.",
          createSingleFieldForm(createNameField("Your name"), "Create my account", "primary",
            (name) => createAccount(code, name))),
        renderPanel("Have an account already?", "Sign in first, so that this client joins your list.",
          renderSignInForm("plain")),
      ],
    createButton("Not now", "quiet", () => closeInvitation("clients")));
}
