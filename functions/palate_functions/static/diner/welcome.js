// The landing screen. No diner is created until a button is pressed.

import { ApiError } from "../common/api.js";
import { createButton, el } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { getPendingRoute } from "./pending-route.js";
import { signUpAndNavigate } from "./sign-up.js";

const GREETINGS = {
  default: ["Find the food you’ll ", "love",
    "Show us what makes you hungry, and we’ll find dishes that fit your taste, diet and goals."],
  venue: ["See what’s good ", "here",
    "First tell us about any diet or allergies, and we’ll show what on this menu fits you."],
  table: ["There’s a seat for ", "you",
    "Before you join the table, tell us about any diet or allergies, so that what you share fits you too."],
};
const STEPS = [
  ["Say what’s off the menu", "Diets, allergies and goals, if you have any."],
  ["Tap what looks good", "A picture quiz that takes about a minute."],
  ["Get your dishes", "Each with its nutrition, and why it suits you."],
];

/** Render the greeting for the pending route, and the sign-up buttons. */
export async function renderWelcomeScreen({ capabilities: { catalog, menus } }) {
  if (!catalog && !menus) throw new ApiError(503, "No dishes have been published here. Please come back soon.");
  const [headingStart, headingEmphasis, lead] = GREETINGS[getPendingRoute()?.screen] ?? GREETINGS.default;

  const { alert, runAction } = createActionRunner();
  return el("section", { class: "welcome" },
    el("img", { src: new URL("table.svg", import.meta.url), alt: "", width: 640, height: 520 }),
    el("div", {},
      el("h1", {}, headingStart, el("em", {}, headingEmphasis)),
      el("p", { class: "lead" }, lead),
      alert,
      el("div", { class: "actions" },
        createButton("Set my diet, allergies and goals", "primary", () => runAction(() => signUpAndNavigate("survey"))),
        createButton("I eat everything", "plain", () => runAction(() => signUpAndNavigate("quiz"))))),
    el("ol", {}, STEPS.map(([title, text]) => el("li", {}, el("strong", {}, title), text))));
}
