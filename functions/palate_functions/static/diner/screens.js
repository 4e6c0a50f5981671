// The registry of lazily loaded screens.

import { capitalize } from "../common/format.js";
import { loadModule, loadStyles } from "../common/loading.js";

const CARD_STYLES = ["../common/dish-details.css", "feedback.css", "dishes.css"];
const VENUE_STYLES = ["../common/dish-details.css", "../common/dish-row.css", "../venues/venues.css"];

/** Screen `foo` is the export `renderFooScreen` of `module`. `section` is its navigation link. */
export const SCREENS = {
  welcome: { module: "welcome.js", styles: ["welcome.css"] },
  survey: {
    module: "survey.js",
    styles: ["../common/survey-fields.css", "survey.css"],
    section: "survey",
    isFirstStep: true,
  },
  quiz: { module: "quiz.js", styles: ["quiz.css"], isAccountOnly: true },
  study: { module: "study.js", styles: ["quiz.css", "study.css"], isAccountOnly: true },
  dishes: { module: "results.js", styles: CARD_STYLES, section: "dishes" },
  similar: { module: "similar.js", styles: CARD_STYLES, section: "dishes" },
  taste: {
    module: "taste.js",
    styles: ["../common/dish-details.css", "feedback.css", "../common/dish-row.css", "taste.css"],
    section: "taste",
  },
  photo: { module: "photo.js", styles: [...CARD_STYLES, "../common/forms.css", "photo.css"], section: "taste" },
  plan: { module: "shared-screens.js", section: "plan" },
  care: { module: "shared-screens.js", section: "care" },
  data: { module: "account.js", styles: ["../common/forms.css", "account.css"], section: "data" },
  near: { module: "../venues/nearby.js", styles: VENUE_STYLES, section: "near" },
  venue: { module: "../venues/venue-detail.js", styles: VENUE_STYLES, section: "near" },
  table: { module: "../venues/group.js", styles: VENUE_STYLES, section: "table" },
  inbox: { module: "../venues/inbox.js", styles: VENUE_STYLES, section: "inbox" },
};

/** Load a screen's module and styles, and return its render function. */
export async function loadScreen(name) {
  const { module, styles = [] } = SCREENS[name];
  const [exports] = await Promise.all([
    loadModule(new URL(module, import.meta.url)),
    ...styles.map((file) => loadStyles(new URL(file, import.meta.url))),
  ]);
  return exports[`render${capitalize(name)}Screen`];
}
