// Confirmation before a link signs out the current diner. The link is not redeemed until they agree.

import { createCopyField } from "../common/clipboard.js";
import { createButton, el } from "../common/dom.js";
import { renderNotice } from "../common/errors.js";
import { loadStyles } from "../common/loading.js";
import { redirectTo, reloadRoute } from "../common/navigation.js";
import { renderProfileTags } from "./profile-summary.js";
import { adoptDeviceSession, approveDisplacement, getLinkCode } from "./session.js";

/** Render the choice between the current diner and the link's diner. */
export async function renderSwitchDinerScreen({ id, profile }) {
  await Promise.all(["../common/forms.css", "switch-diner.css"].map((file) =>
    loadStyles(new URL(file, import.meta.url))));
  function keepDiner() {
    adoptDeviceSession();
    redirectTo("");
  }
  function switchDiner() {
    approveDisplacement(id);
    reloadRoute();
  }
  return renderNotice("Switch to another diner?",
    "This link is for a different diner. The one who is signed in here now has these answers:",
    el("div", { class: "summary" }, renderProfileTags(profile)),
    el("p", {}, "Switching signs them out, and they can only get back in with a link of their own. " +
      "They can make one first, under “My data”."),
    el("div", { class: "actions" },
      createButton("Keep the current diner", "primary", keepDiner),
      createButton("Switch diner", "plain", switchDiner)),
    el("p", { class: "fine" },
      "If you don’t switch, the link stays unused. You can open it again, here or elsewhere, until it expires."),
    createCopyField("Link", `${location.origin}/#link=${getLinkCode()}`));
}
