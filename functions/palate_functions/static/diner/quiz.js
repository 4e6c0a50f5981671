// The picture quiz. The server stores the current question, so a reload resumes it.

import { announce, createButton, createList, el } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { navigate, showScreen } from "../common/navigation.js";
import { getPendingRoute } from "./pending-route.js";
import { reloadOnProfileChange, renderProfileSummary } from "./profile-summary.js";
import {
  bindShortcuts,
  createAnswerFieldset,
  createShortcutButton,
  disableWhilePending,
  preloadImages,
  renderProgress,
  waitForDoubleTapWindow,
} from "./question-controls.js";
import { callQuizApi } from "./quiz-api.js";
import { createGridQuestion, createPairQuestion } from "./quiz-questions.js";
import { loadScreen } from "./screens.js";
import { callDinerApi, setResultsSeen } from "./session.js";

const READY_MESSAGE = "Your dishes are ready when you are.";
const SKIP_LABELS = { venue: "Skip to the menu", table: "Skip to the table" };
const RETAKE_MESSAGE = "Your old picks still count for now.";
const STALE_QUESTION_MESSAGE = "That screen was out of date, so here is the current one.";

const preloadQuestion = async (question) => ({ ...question, dishes: await preloadImages(question.dishes) });

/** Render the current question, or redirect to the results if the quiz is done. */
export async function renderQuizScreen({ signal }) {
  let [profile, firstQuestion] = await Promise.all([
    callDinerApi("GET", "/profile"),
    callQuizApi("GET", "").then(preloadQuestion),
  ]);
  if (firstQuestion.done) return "dishes";
  const picksByStep = new Map();
  let resultsPreload;

  async function postOrResync(path, body) {
    try {
      return await callQuizApi("POST", path, body);
    } catch (error) {
      // Another tab has answered, or a stricter profile has replaced the question.
      if (error.status !== 409 && error.status !== 422) throw error;
      profile = await callDinerApi("GET", "/profile");
      return { ...(await callQuizApi("GET", "")), notes: [STALE_QUESTION_MESSAGE] };
    }
  }

  function renderQuestion(question) {
    const { step, steps, ready: isReady } = question;
    const { alert, runAction } = createActionRunner();

    const createStepHandler = (sendStep) => () =>
      runAction(async () => {
        const next = await disableWhilePending(controls, sendStep().then(preloadQuestion));
        if (next.done) await disableWhilePending(controls, waitForDoubleTapWindow());
        if (signal.aborted) return;
        if (next.done) {
          const hasKeptOldPicks = question.uses_previous && sendStep === finishQuiz && !view.getPickedIds().length;
          if (!hasKeptOldPicks) setResultsSeen(false);
          return navigate("dishes", { replace: true });
        }
        showScreen(renderQuestion(next));
        // Preload the results screen. If this fails, the router reports the error later.
        resultsPreload ??= loadScreen("dishes").catch(() => null);
        const readyMessages = next.ready && !isReady ? [READY_MESSAGE] : [];
        announce([...next.notes, ...readyMessages, `Step ${next.step} of ${next.steps}.`].join(" "));
      });

    function submitAnswer() {
      picksByStep.set(step, view.getPickedIds());
      return postOrResync("/answers", { step, liked: view.getPickedIds() });
    }

    async function finishQuiz() {
      if (view.getPickedIds().length) await submitAnswer();
      return callQuizApi("POST", "/finish");
    }

    const undoAnswer = createStepHandler(() => postOrResync("/undo", { step: step - 1 }));
    const createView = { grid: createGridQuestion, pair: createPairQuestion }[question.kind];
    const view = createView(question.dishes, createStepHandler(submitAnswer), alert, picksByStep.get(step));
    const controls = createAnswerFieldset(
      el("div", { class: "progress" },
        createShortcutButton({ class: "button undo", disabled: step === 1, onclick: undoAnswer }, "Backspace U", null,
          "Undo"),
        renderProgress(`Step ${step} of ${steps}`, step, steps),
        createButton(SKIP_LABELS[getPendingRoute()?.screen] ?? "Show my dishes now",
          `finish ${isReady ? "primary" : "quiet"}`, createStepHandler(finishQuiz))),
      el("p", { class: isReady ? "settled" : "settled unsaid" }, READY_MESSAGE),
      el("h1", { id: "question" }, view.question),
      createList("notes", question.uses_previous ? [...question.notes, RETAKE_MESSAGE] : question.notes),
      view.content);
    return el("section", { class: `quiz ${question.kind}` }, controls, renderProfileSummary(profile));
  }

  bindShortcuts(signal);
  reloadOnProfileChange(() => profile, signal);
  return renderQuestion(firstQuestion);
}
