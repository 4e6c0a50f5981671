// The "My data" screen: device links, data export, study withdrawal, sign-out and erasure.

import { createCopyField } from "../common/clipboard.js";
import { openConfirmDialog } from "../common/confirm.js";
import { formatTime } from "../common/dates.js";
import { announce, createButton, el, openDialog } from "../common/dom.js";
import { createActionRunner, renderNotice } from "../common/errors.js";
import { formatCount } from "../common/format.js";
import { navigate, reloadRoute, showScreen } from "../common/navigation.js";
import { renderActionRow } from "../common/panels.js";
import { renderQrCode } from "../common/qr.js";
import { renderLocationSharingPanel } from "./location-sharing.js";
import { updateNav } from "./nav.js";
import { clearPendingRoute } from "./pending-route.js";
import { callDinerApi, forgetDevice } from "./session.js";

const FORGET_DEVICE_ACTION = {
  label: "Forget this device",
  warning:
    "Your answers stay with Palate, but you can only get back to them with a link from another device, or " +
    "from the app or clinic that sent you. Without either, you cannot get back to them.",
  onConfirm: () => signOutWithNotice("This device has forgotten you", "Whoever uses it next starts from scratch."),
};
const ERASE_ACTION = {
  label: "Erase me",
  warning: "Your allergies, diet, goals, picks and meal plan are deleted for good. This cannot be undone.",
  async onConfirm() {
    await callDinerApi("DELETE", "");
    signOutWithNotice("Your data is erased", "Palate has deleted your answers and your picks.");
  },
};
const WITHDRAW_ACTION = {
  label: "Withdraw",
  warning: "Your verdicts are deleted, and no longer count in the study. Your dishes stay as they are.",
  async onConfirm() {
    await callDinerApi("PUT", "/study", { consent: false });
    announce("You have left the study.");
    reloadRoute();
  },
};

/** Render the "My data" screen. */
export async function renderDataScreen({ capabilities }) {
  const [consent, study] = await Promise.all([callDinerApi("GET", "/location-sharing"), callDinerApi("GET", "/study")]);
  return el("section", { class: "account" },
    el("h1", {}, "My data"),
    renderActionRow("Diet, allergies and goals", "What Palate keeps off your menu, and what it aims for.",
      el("a", { class: "button plain", href: "#survey" }, "Change my answers")),
    renderActionRow("Use another device", "Take your answers and your taste along, with a link that works once.",
      renderActionButton("Get a link", openDeviceLinkDialog)),
    (capabilities.menus || consent.enabled) && renderLocationSharingPanel(consent),
    (study.total > 0 || study.state === "done") &&
      renderActionRow("The study",
        `You agreed to take part, and have judged ${formatCount(study.judged, "dish", "dishes")}.`,
        renderConfirmButton(WITHDRAW_ACTION)),
    renderActionRow("Take a copy", "Everything that Palate holds about you, as a JSON file.",
      renderActionButton("Download my data", downloadData)),
    renderActionRow("Sharing this device?", "Sign out here, so that nobody else sees your answers.",
      renderConfirmButton(FORGET_DEVICE_ACTION)),
    renderActionRow("Leave Palate", "Delete your answers and picks, on every device.",
      renderConfirmButton(ERASE_ACTION, "plain danger")));
}

function renderActionButton(label, action) {
  const { alert, runAction } = createActionRunner();
  return [createButton(label, "plain", () => runAction(action)), alert];
}

const renderConfirmButton = ({ label, warning, onConfirm }, variant = "plain") =>
  createButton(label, variant, () =>
    openConfirmDialog({ question: `${label}?`, warning, confirmLabel: `Yes, ${label.toLowerCase()}`, onConfirm }));

async function downloadData() {
  const text = JSON.stringify(await callDinerApi("GET", "/export"), null, 2);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  el("a", { href, download: "palate-data.json" }).click();
  announce("Your data has been downloaded.");
}

function signOutWithNotice(...noticeTexts) {
  forgetDevice();
  clearPendingRoute();
  history.replaceState(null, "", "/");
  showScreen(renderNotice(...noticeTexts,
    createButton("Start again", "primary", () => navigate("", { replace: true }))));
  updateNav();
}

/** Create a single-use sign-in link for another device and show it in a dialog. */
async function openDeviceLinkDialog() {
  const { url, qr, expires_at } = await callDinerApi("POST", "/links");
  const dialog = openDialog("confirm moving",
    el("h2", { tabindex: -1, autofocus: true }, "Open this on your other device"),
    renderQrCode(qr, "QR code of the link"),
    createCopyField("Link", url),
    el("p", { class: "hint" },
      `It works once, until ${formatTime(expires_at)}, and signs that device in for 30 days. ` +
        "Whoever opens it sees your answers, so keep it to yourself."),
    createButton("Done", "primary", () => dialog.close()));
}
