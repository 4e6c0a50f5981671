// The recommendations screen.

import { announce, createButton, el, setChildren } from "../common/dom.js";
import { renderError, renderInlineNotice } from "../common/errors.js";
import { formatCount } from "../common/format.js";
import { renderTasteSummary } from "../common/taste-summary.js";
import { fetchDishPage, renderDishList } from "./dish-cards.js";
import { fetchLikedIds } from "./feedback.js";
import { createFilters } from "./filters.js";
import { reloadOnProfileChange, renderProfileSummary } from "./profile-summary.js";
import { renderRetakeRow } from "./retake.js";
import { callDinerApi, hasSeenResults, setResultsSeen } from "./session.js";

/** Return the local time without a zone, which is enough to infer the meal. */
function getLocalTime() {
  const now = new Date();
  return new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function fetchRecommendations({ course, search }) {
  // The API searches all courses unless one is given.
  const query = { limit: 10, course: course || (search ? "meal" : null), search, at: getLocalTime() };
  return fetchDishPage((cursor) => callDinerApi("POST", "/recommendations", { ...query, cursor }));
}

/** Check whether the study is due. Seen results would unblind it, so invitations wait for a new quiz. */
async function shouldOpenStudy() {
  const { state } = await callDinerApi("GET", "/study").catch(() => ({}));
  return state === "judging" || (state === "invited" && !hasSeenResults());
}

/** Render the recommended dishes with filters. */
export async function renderDishesScreen({ signal, capabilities }) {
  // Without a catalog the quiz used past and future menus; only a venue knows what is served now.
  if (!capabilities.catalog && capabilities.menus) return "near";
  const initialFilter = history.state?.filter ?? { course: "", search: "" };
  const [firstPage, likedIds, tasteSummary, isStudyPending] = await Promise.all([
    fetchRecommendations(initialFilter),
    fetchLikedIds(),
    // The taste summary is optional.
    callDinerApi("GET", "/taste").then(renderTasteSummary, () => null),
    shouldOpenStudy(),
  ]);
  if (isStudyPending) return "study";
  setResultsSeen(true);

  const profileSummary = el("div");
  const results = el("div", { class: "menu" });
  const filters = createFilters(initialFilter, applyFilter);
  let latestRequestId = 0;
  let shownProfile;

  function showPage(page, { search }) {
    shownProfile = page.profile;
    setChildren(profileSummary, renderProfileSummary(shownProfile));
    setChildren(results, search && !page.dishes.length
      ? renderInlineNotice(`Nothing for “${search}”`, ["Try fewer words, or whole ones.", ...page.notes],
        createButton("Clear the search", "primary", filters.clear))
      : renderDishList(page, likedIds));
  }

  async function applyFilter(filter) {
    const requestId = ++latestRequestId;
    const isStale = () => requestId !== latestRequestId || signal.aborted;
    // History state survives Back and reload, and keeps the search out of the URL.
    history.replaceState({ filter }, "");
    results.setAttribute("aria-busy", true);
    try {
      const page = await fetchRecommendations(filter);
      if (isStale()) return;
      showPage(page, filter);
      announce(`Showing ${formatCount(page.dishes.length, "dish", "dishes")}.`);
    } catch (error) {
      if (isStale()) return;
      setChildren(results, el("div", { role: "alert" }, renderError(error, () => applyFilter(filter))));
    }
    results.setAttribute("aria-busy", false);
  }

  showPage(firstPage, initialFilter);
  reloadOnProfileChange(() => shownProfile, signal);
  return el("section", { class: "results stack" },
    el("header", { class: "heading" }, el("h1", {}, "Picked for you"), tasteSummary, profileSummary),
    filters.element,
    results,
    renderRetakeRow(signal));
}
