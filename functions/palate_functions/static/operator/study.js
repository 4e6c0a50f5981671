// The study's on/off switch, and both acceptance rates with confidence intervals.

import { el, setChildren } from "../common/dom.js";
import { createActionRunner, renderInlineNotice } from "../common/errors.js";
import { formatCount, formatPercent } from "../common/format.js";
import { createSwitch } from "../common/forms.js";
import { renderActionRow, renderPanel } from "../common/panels.js";
import { renderIntervalChart, renderLegend } from "./charts.js";
import { renderScreen } from "./components.js";
import { callOperatorApi } from "./session.js";

// The acceptance rates reported in the Yum-me paper.
const PAPER_RATES = { personalised: 0.725, survey_only: 0.508 };
const RATE_TICKS = [0, 0.25, 0.5, 0.75, 1].map((fraction) => [fraction, formatPercent(fraction)]);

function formatPercentagePoints(fraction, decimals = 1) {
  const magnitude = Math.abs(100 * fraction).toFixed(decimals);
  if (fraction < 0) return `−${magnitude}`;
  return fraction > 0 ? `+${magnitude}` : magnitude;
}

/** Render the study's switch and results. */
export async function renderStudyScreen() {
  const study = await callOperatorApi("GET", "/admin/study");
  const results = el("div", { class: "stack" }, renderResults(study));
  const { alert, runAction } = createActionRunner();
  async function setStudyOpen(isOpen) {
    setChildren(results, renderResults(await callOperatorApi("PUT", "/admin/study", { open: isOpen })));
    return `The study is ${isOpen ? "open" : "closed"}.`;
  }
  return renderScreen({ title: "Study", lead: "Does the quiz find dishes that your diners want?" },
    renderActionRow("Invite diners",
      "After the quiz, those who consent call a blind, shuffled mix of personalised and survey-only dishes “Yummy” or “No way”. Closing the study keeps its results.",
      createSwitch({ text: "Study open", isOn: study.open }, runAction, setStudyOpen),
      alert),
    results);
}

function renderResults({ open: isOpen, participants, personalised, survey_only, difference }) {
  const paperSummary = `The Yum-me paper found ${formatPercent(PAPER_RATES.personalised, 1)} for personalised dishes and ${formatPercent(PAPER_RATES.survey_only, 1)} for survey-only ones.`;
  if (!difference) {
    return renderInlineNotice("No results yet", [
      `Rates appear once two diners have finished; ${participants ? "one has" : "none has"} so far.${isOpen ? "" : " The study is closed."}`,
      paperSummary,
    ]);
  }
  const buildRateRow = (label, estimate, reference) =>
    ({
      label,
      ...estimate,
      reference,
      text: [
        el("b", {}, formatPercent(estimate.rate, 1)),
        " ",
        el("small", {}, `${formatPercent(estimate.low, 1)} to ${formatPercent(estimate.high, 1)}`),
      ],
    });
  const axisLimit = Math.max(-difference.low, difference.high) > 0.5 ? 1 : 0.5;
  return [
    renderPanel("Acceptance",
      `The share of dishes called yummy, as a mean over ${formatCount(participants, "participant", "participants")}. ${paperSummary}`,
      renderIntervalChart([
        buildRateRow("Personalised", personalised, PAPER_RATES.personalised),
        buildRateRow("Survey only", survey_only, PAPER_RATES.survey_only),
      ], RATE_TICKS),
      renderLegend(["dot", "Your diners"], ["span", "95% confidence interval"], ["rule", "The paper"])),
    renderPanel("The difference", describeDifference(difference),
      renderIntervalChart([{
        label: "Personalised minus survey only",
        ...difference,
        reference: 0,
        text: [
          el("b", {}, `${formatPercentagePoints(difference.rate)} points`),
          " ",
          el("small", {}, `${formatPercentagePoints(difference.low)} to ${formatPercentagePoints(difference.high)}`),
        ],
      }], [-1, -0.5, 0, 0.5, 1].map((step) => [step * axisLimit, formatPercentagePoints(step * axisLimit, 0)])),
      renderLegend(["dot", "Your diners"], ["span", "95% confidence interval"], ["rule", "No difference"])),
  ];
}

function describeDifference({ low, high }) {
  if (low > 0) return "Personalised dishes are accepted more often: the whole interval lies above zero.";
  if (high < 0) return "Survey-only dishes are accepted more often: the whole interval lies below zero.";
  return "The interval includes zero, so these diners do not show a difference. More participants narrow it.";
}
