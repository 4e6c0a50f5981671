// Course and text filters for the results.

import { createChoice, createSubmitHandler, el } from "../common/dom.js";

// Without a course, the API offers meals and fills a short list with starters and sides.
const COURSES = {
  "": "Meals",
  starter: "Starters",
  side: "Sides",
  snack: "Snacks",
  dessert: "Desserts",
  drink: "Drinks",
  condiment: "Sauces",
  any: "All",
};

/** Create the filters, which call `onChange({ course, search })`. */
export function createFilters({ course, search }, onChange) {
  const searchInput = el("input", {
    type: "search",
    value: search,
    maxlength: 200,
    placeholder: "Search dishes or ingredients",
    "aria-label": "Search dishes or ingredients",
    autocomplete: "off",
    enterkeyhint: "search",
    oninput: () => search && !searchInput.value && applySearch(),
  });
  const courseGroup = el("div", {
    class: "chips courses",
    role: "radiogroup",
    "aria-label": "Course",
    onchange: handleCourseChange,
  },
    Object.entries(COURSES).map(([value, label]) =>
      createChoice("chip", { type: "radio", name: "course", value, checked: value === course }, label)));

  function handleCourseChange({ target }) {
    [course, search] = [target.value, searchInput.value.trim()];
    onChange({ course, search });
  }

  // A new search covers all courses, so that "cake" is found from the meals list.
  function applySearch() {
    const query = searchInput.value.trim();
    if (Boolean(query) !== Boolean(search)) course = query ? "any" : "";
    search = query;
    courseGroup.querySelector(`[value="${course}"]`).checked = true;
    onChange({ course, search });
  }

  const onsubmit = createSubmitHandler(applySearch);

  function clearSearch() {
    searchInput.value = "";
    applySearch();
    searchInput.focus();
  }

  const element = el("div", { class: "filters" },
    el("form", { class: "search", role: "search", onsubmit },
      searchInput, el("button", { class: "find", "aria-label": "Search" })),
    courseGroup);
  return { element, clear: clearSearch };
}
