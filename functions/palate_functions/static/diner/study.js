// The study: consent, then a blind verdict on one dish at a time. The API never reveals which dishes are personalised.

import { announce, createButton, createList, el } from "../common/dom.js";
import { createActionRunner, renderNotice } from "../common/errors.js";
import { navigate, showScreen } from "../common/navigation.js";
import {
  bindShortcuts,
  createAnswerFieldset,
  createShortcutButton,
  disableWhilePending,
  preloadImages,
  renderProgress,
  waitForDoubleTapWindow,
} from "./question-controls.js";
import { callDinerApi } from "./session.js";

const CONSENT_TERMS = [
  ["What you do", "Say “Yummy” or “No way” to up to 20 dishes that fit your diet and allergies. Some were picked " +
    "for your taste and some were not, and you aren’t told which."],
  ["What is kept", "Your consent, and your verdict on each dish, with your other data. Once you finish, how many " +
    "of each kind you liked is counted without your name. Whoever runs Palate here sees averages of those counts."],
  ["Your choice", "Your dishes are the same either way. Withdraw at any time under “My data”, which deletes " +
    "your verdicts and their counts."],
];

const goToResults = () => navigate("dishes", { replace: true });
const saveConsent = (hasConsented) => callDinerApi("PUT", "/study", { consent: hasConsented });
const preloadStudyDish = async (study) => ({ ...study, dish: study.dish && (await preloadImages([study.dish]))[0] });

/** Render the consent form or the next dish, or redirect if the study is not due. */
export async function renderStudyScreen({ signal }) {
  const initialStudy = await preloadStudyDish(await callDinerApi("GET", "/study"));
  if (initialStudy.state !== "invited" && initialStudy.state !== "judging") return "dishes";

  function renderStep(study) {
    const { alert, runAction } = createActionRunner();
    const createStepHandler = (sendStep) => () =>
      runAction(async () => {
        const next = await disableWhilePending(controls, sendStep().then(preloadStudyDish));
        if (!next.dish) await disableWhilePending(controls, waitForDoubleTapWindow());
        if (signal.aborted) return;
        if (next.state === "done") return showScreen(renderThanks());
        if (!next.dish) return goToResults();
        showScreen(renderStep(next));
        announce(`Dish ${next.judged + 1} of ${next.total}.`);
      });
    const controls = createAnswerFieldset((study.dish ? renderVerdictForm : renderConsentForm)(createStepHandler, alert,
      study));
    return el("section", { class: study.dish ? "quiz tasting" : "study-offer" }, controls);
  }

  bindShortcuts(signal);
  return renderStep(initialStudy);
}

const renderConsentForm = (createStepHandler, alert) =>
  el("div", { class: "stack" },
    el("p", { class: "eyebrow" }, "Before your dishes"),
    el("h1", { id: "question" }, "Help us test Palate?"),
    el("p", { class: "lead" }, "It takes about a minute, and shows whether the quiz really finds better dishes."),
    createList("panel stack terms", CONSENT_TERMS.map(([title, text]) => [el("strong", {}, title), text])),
    alert,
    el("div", { class: "actions" },
      createButton("I agree to take part", "primary", createStepHandler(() => saveConsent(true))),
      createButton("No, thanks", "plain", createStepHandler(() => saveConsent(false)))));

function renderVerdictForm(createStepHandler, alert, { dish, judged, total }) {
  const createVerdictHandler = (yummy) =>
    createStepHandler(() =>
      callDinerApi("POST", "/study/verdicts", { dish: dish.id, yummy }).catch((error) => {
        // Another tab has judged it, or it no longer fits.
        if (error.status !== 409) throw error;
        return callDinerApi("GET", "/study");
      }));
  return [
    el("div", { class: "progress" },
      renderProgress(`Dish ${judged + 1} of ${total}`, judged + 1, total),
      createButton("Leave the study", "finish quiet", createStepHandler(() => saveConsent(false)))),
    el("div", { class: "sample" }, dish.picture, el("h1", { id: "question" }, dish.title)),
    alert,
    // Both buttons have the same style, to avoid biasing the answer.
    el("div", { class: "verdicts" },
      createShortcutButton({ class: "button plain", onclick: createVerdictHandler(false) }, "ArrowLeft N", "←",
        "No way"),
      createShortcutButton({ class: "button plain", onclick: createVerdictHandler(true) }, "ArrowRight Y", "→",
        "Yummy")),
  ];
}

const renderThanks = () =>
  renderNotice("Thank you", "That was the last one. You can still withdraw under “My data”.",
    createButton("Show my dishes", "primary", goToResults));
