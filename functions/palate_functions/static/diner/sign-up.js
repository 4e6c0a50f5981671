// Sign-up, and the screens for a refused sign-up or a lost session.

import { createButton, el } from "../common/dom.js";
import { createActionRunner, renderNotice } from "../common/errors.js";
import { navigate, showScreen } from "../common/navigation.js";
import { adoptDeviceSession, deviceHasDiner, forgetDevice, signUp } from "./session.js";

const SESSION_LOST_MESSAGES = {
  link: [
    "This link no longer works",
    "A link opens once, and only for a short time. Go back to where you got it and ask for a new " +
      "one, so that your allergies and diet come with you.",
  ],
  expired: [
    "You have been signed out",
    "Your session has ended, or your data was erased. If an app or a clinic sent you here, ask " +
      "for a new link, so that your allergies and diet come with you.",
  ],
  changed: [
    "The diner on this device has changed",
    "Another tab signed out, or signed in as somebody else. The allergies and diet that this tab " +
      "was using no longer apply.",
  ],
};

/** Sign up if needed, then call `navigate`. */
export async function signUpAndNavigate(...navigateArgs) {
  try {
    await signUp();
    navigate(...navigateArgs);
  } catch (error) {
    if (error.status !== 403) throw error;
    showScreen(renderNotice("You need an invitation here",
      "Ask the app or clinic that sent you for your personal link. If you already use Palate on another " +
        "device, make a link there, under “My data”.",
      el("p", { class: "fine" }, error.message)));
  }
}

/** Render the notice. Its button opens the survey, which shows the restrictions that now apply. */
export function renderSessionLostScreen(reason) {
  const { alert, runAction } = createActionRunner();
  const hasOtherDiner = reason !== "expired" && deviceHasDiner();
  const handleContinue = () =>
    runAction(async () => {
      if (hasOtherDiner) adoptDeviceSession();
      else forgetDevice();
      await signUpAndNavigate("survey", { replace: true });
    });
  return renderNotice(...SESSION_LOST_MESSAGES[reason], alert,
    createButton(hasOtherDiner ? "Review the answers on this device" : "Start from scratch", "plain", handleContinue),
    el("p", { class: "fine" },
      hasOtherDiner ? "They may be somebody else’s." : "You will need to enter any allergies again."));
}
