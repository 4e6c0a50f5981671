// The control that restarts the quiz.

import { createButton } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { navigate } from "../common/navigation.js";
import { renderActionRow } from "../common/panels.js";
import { callQuizApi } from "./quiz-api.js";

/** Render the "Retake the quiz" row. */
export function renderRetakeRow(signal) {
  const { alert, runAction } = createActionRunner();
  async function startRetake() {
    await callQuizApi("POST", "/retake");
    if (!signal.aborted) navigate("quiz");
  }
  return renderActionRow("In the mood for something else?",
    "New picks replace your old ones. Your diet, allergies and goals stay.",
    createButton("Retake the quiz", "plain", () => runAction(startRetake)),
    alert);
}
