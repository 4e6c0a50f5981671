// Consent to location events from other services, and OwnTracks credentials.

import { createButton, el, setChildren } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { createSwitch } from "../common/forms.js";
import { renderPanel } from "../common/panels.js";
import { callDinerApi } from "./session.js";

/** Render the consent switch and the OwnTracks setup. */
export function renderLocationSharingPanel(consent) {
  const { alert, runAction } = createActionRunner();
  const credentials = el("div", { class: "secret", tabindex: -1 });
  const title = "Location from other apps";
  const ownTracksRow = el("div", { class: "row tracker", hidden: !consent.enabled },
    el("div", {},
      el("strong", {}, "OwnTracks"),
      el("p", { class: "hint" }, "Let this app report where you are. A new password replaces the last.")),
    createButton("Get a password", "plain", () => runAction(createCredentials)),
    credentials);

  async function setSharingEnabled(enabled) {
    await callDinerApi("PUT", "/location-sharing", { enabled });
    ownTracksRow.hidden = !enabled;
    setChildren(credentials);
    return enabled ? "Turned on." : "Turned off.";
  }

  async function createCredentials() {
    const { url, username, password } = await callDinerApi("POST", "/location-sharing/owntracks");
    setChildren(credentials,
      el("dl", {},
        Object.entries({ Mode: "HTTP", URL: url, Username: username, Password: password }).map(([name, value]) =>
          [el("dt", {}, name), el("dd", {}, value)])),
      el("p", { class: "fine" }, "Enter these in OwnTracks now. The password is not shown again.")).focus();
  }

  return renderPanel([title, createSwitch({ name: title, isOn: consent.enabled }, runAction, setSharingEnabled)],
    "Let other services tell Palate when you pass a venue, and find its dishes in your inbox. " +
      "No trail of positions is kept. Turning this off empties the inbox.",
    ownTracksRow,
    alert);
}
