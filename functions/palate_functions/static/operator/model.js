// The collaborative model, with each head compared against its baselines.

import { formatDate, formatDateTime } from "../common/dates.js";
import { el } from "../common/dom.js";
import { renderInlineNotice } from "../common/errors.js";
import { capitalize, formatCount, formatNumber } from "../common/format.js";
import { renderInlineCode } from "../common/inline-code.js";
import { renderPanel } from "../common/panels.js";
import { renderBarChart } from "./charts.js";
import { renderBadge, renderColumns, renderRow, renderRowList, renderScreen, renderStats } from "./components.js";
import { callOperatorApi } from "./session.js";

const HEAD_DESCRIPTIONS = {
  liking: "Whether a diner will like a dish.",
  choice: "What a diner goes for.",
  occasion: "What suits the meal time, the weather or the venue.",
};

/** Render the active model and the latest rejected training run. */
export async function renderModelScreen() {
  const { model, refused: rejectedRun } = await callOperatorApi("GET", "/admin/model");
  return renderScreen({
    title: "Crowd model",
    lead: "What other diners like and choose is the first guess for a new one.",
  },
    rejectedRun && renderRejectedRun(rejectedRun, model),
    model ? renderActiveModel(model) : renderInlineNotice("No model yet", [
      "Recommendations rest on each diner’s own quiz and feedback.",
      renderInlineCode("`palate train` publishes a model once it beats simple baselines. `palate ratings import FILE` gives it your past orders to learn from."),
    ]));
}

const formatTrainingSize = ({ answers, diners }) =>
  `${formatCount(answers, "answer", "answers")} from ${formatCount(diners, "diner", "diners")}`;

const renderRejectedRun = ({ at, training }, model) =>
  renderPanel("The latest run published nothing",
    `On ${formatDateTime(at)} it read ${formatTrainingSize(training)}.${model ? " The model below goes on serving." : ""}`,
    renderRowList(Object.entries(training.trials).map(([name, trial]) =>
      renderRow(capitalize(name), `${capitalize(trial.verdict)}.`,
        el("span", { class: "amount" }, formatCount(trial.answers, "answer", "answers"))))));

const renderActiveModel = ({ trained_at, heads, knows_tastes, training }) => [
  renderStats(
    ["Trained", formatDate(trained_at), `In use: ${heads.join(", ")}`],
    ["Answers", training && formatNumber(training.answers), "Quiz picks, ratings and orders"],
    ["Diners", training && formatNumber(training.diners), "It holds nothing about any of them"],
    [
      "It knows",
      knows_tastes ? "Tastes" : "Popularity",
      knows_tastes ? "It tells diners apart" : "It tells only dishes apart",
    ]),
  training
    ? renderColumns(Object.entries(training.trials).map(renderTrialPanel))
    : renderInlineNotice("Its trials were not kept",
      [renderInlineCode("An earlier release trained this model. Run `palate train` to see one beside its baselines.")]),
];

function renderTrialPanel([name, { answers, passed, verdict, measure, errors }]) {
  const maxError = Math.max(...Object.values(errors ?? {}));
  const isInsignificantLead = !passed && errors && errors.model === Math.min(...Object.values(errors));
  return renderPanel([capitalize(name), renderBadge(passed ? "good" : "idle", passed ? "In use" : "Not in use")],
    HEAD_DESCRIPTIONS[name],
    el("p", {}, el("strong", {}, `${capitalize(verdict)}.`),
      isInsignificantLead && " Its lead could be chance.", ` It had ${formatCount(answers, "answer", "answers")}.`),
    errors && [
      el("div", { class: "wordy" }, renderBarChart(Object.entries(errors).map(([predictor, error]) => ({
        label: predictor === "model" ? el("b", {}, "The model") : capitalize(predictor),
        share: error / maxError,
        isFaint: predictor !== "model",
        text: el("b", {}, error.toFixed(4)),
      })))),
      el("p", { class: "fine" }, `${capitalize(measure)}, on answers that it had not seen. Shorter is better.`),
    ]);
}
