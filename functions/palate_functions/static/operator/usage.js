// Usage statistics for the quiz and its results.

import { createList, el } from "../common/dom.js";
import { renderInlineNotice } from "../common/errors.js";
import { formatCount, formatNumber, formatPercent } from "../common/format.js";
import { renderInlineCode } from "../common/inline-code.js";
import { renderPanel } from "../common/panels.js";
import { renderBarChart } from "./charts.js";
import { renderScreen, renderStats } from "./components.js";
import { callOperatorApi } from "./session.js";

function formatDuration(seconds) {
  const roundedSeconds = Math.round(seconds);
  return roundedSeconds < 120 ? `${roundedSeconds}\u00a0s` : `${formatNumber(roundedSeconds / 60, 1)}\u00a0min`;
}

/** Render the usage statistics and the quiz funnel. */
export async function renderUsageScreen() {
  const usage = await callOperatorApi("GET", "/admin/usage");
  const dinerCountLabel = formatCount(usage.diners, "diner", "diners");
  const lead = usage.sample
    ? `From a random sample of ${dinerCountLabel}. The counts are the sample’s, not totals.`
    : `From everybody’s latest quiz: ${dinerCountLabel} in all.`;
  return renderScreen({ title: "Usage", lead },
    usage.quizzes.started
      ? [renderUsageStats(usage), renderUsageNotes(usage), usage.quizzes.answered && renderFunnel(usage.quizzes)]
      : renderInlineNotice(usage.sample ? "No quizzes in this sample" : "No quizzes yet",
        ["Figures appear as diners take the quiz. Imported histories do not count."]));
}

function renderUsageStats({ diners, least_diners, quizzes, duration, acceptance }) {
  const buildSuppressedStat = (label) =>
    [label, null, `Shown from ${least_diners} diners on, so that it tells nothing about one`];
  return renderStats(
    ["Quiz starts", formatNumber(quizzes.started), `of ${formatCount(diners, "diner", "diners")}`],
    quizzes.completion === null ? buildSuppressedStat("Completion")
      : [
        "Completion",
        formatPercent(quizzes.completion),
        `${formatNumber(quizzes.finished)} finished, ${formatNumber(quizzes.finished_early)} of them early`,
      ],
    duration === null ? buildSuppressedStat("Median duration")
      : [
        "Median duration",
        formatDuration(duration.median_seconds),
        `One in ten takes over ${formatDuration(duration.slowest_tenth_seconds)}`,
      ],
    acceptance === null ? buildSuppressedStat("Acceptance")
      : [
        "Acceptance",
        formatPercent(acceptance.rate),
        `${formatNumber(acceptance.liked)} liked of ${formatNumber(acceptance.judged)} dishes judged after the quiz`,
      ]);
}

const renderUsageNotes = ({ passed_over }) =>
  createList("notes", passed_over ? [renderInlineCode(
    `Acceptance leaves out ${formatCount(passed_over, "event", "events")} of your own users, which cannot be told from an imported history. Feedback counts if it has an \`id\`.`)] : []);

const renderFunnel = ({ started, answered }) =>
  renderPanel("How far diners get",
    "Of those who started, the share who answered each screen. They may finish early once their taste is clear.",
    renderBarChart(answered.map((diners, index) => ({
      label: `Screen ${index + 1}`,
      share: diners / started,
      text: [el("b", {}, formatPercent(diners / started)), ` · ${formatNumber(diners)}`],
    }))));
