// Sign-in with an operator key.

import { createList, el } from "../common/dom.js";
import { renderInlineCode } from "../common/inline-code.js";
import { reloadRoute } from "../common/navigation.js";
import { renderForm, renderTextField } from "./forms.js";
import { signIn } from "./session.js";

/** Render the sign-in form, with an explanation if the previous key was revoked. */
export const renderSignInScreen = (wasRevoked) =>
  el("section", { class: "sign-in panel stack" },
    el("h1", {}, "Sign in"),
    el("p", { class: "hint" }, "An admin key opens the whole console. A venue’s key opens that venue’s menu."),
    createList("notes", wasRevoked ? ["You were signed out, because your key has been revoked."] : []),
    renderForm("Sign in", async ({ key }) => {
      await signIn(key.trim());
      reloadRoute();
    }, renderTextField("Operator key", { name: "key", type: "password", placeholder: "palate_key_…" })),
    el("p", { class: "fine" },
      renderInlineCode("No key yet? Run `palate keys create`. This tab forgets the key when you close it.")));
