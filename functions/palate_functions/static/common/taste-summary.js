// Text summaries of a diner's learned taste.

import { el } from "./dom.js";
import { capitalize } from "./format.js";

const LIST_FORMAT = new Intl.ListFormat("en-GB");

/** Render the top likes and dislikes as sentences. */
export function renderTasteSummary({ ingredients, cuisines }) {
  const buildSentence = (prefix, sentiment) => {
    const names = [
      ...cuisines[sentiment].slice(0, 1).map(({ name }) => `${capitalize(name)} food`),
      // In a sentence, "hot sauce or tabasco sauce" would read as two foods.
      ...ingredients[sentiment].map(({ name }) => name.split(" or ")[0]),
    ].slice(0, 3);
    return names.length > 0 && [prefix, el("strong", {}, LIST_FORMAT.format(names)), ". "];
  };
  const sentences = [buildSentence("You go for ", "liked"), buildSentence("You tend to pass on ", "disliked")];
  return sentences.some(Boolean) && el("p", { class: "hint taste" }, sentences);
}

/** List the cuisines and ingredients for `sentiment`, "liked" or "disliked". */
export const listTasteTraits = ({ cuisines, ingredients }, sentiment) =>
  [...cuisines[sentiment].map((item) => ({ ...item, name: `${item.name} food` })), ...ingredients[sentiment]]
    .map(({ name, liked, of }) => ({ name, record: `liked ${liked} of ${of}` }));
