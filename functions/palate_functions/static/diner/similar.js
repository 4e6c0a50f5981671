// The screen of dishes similar to a chosen one.

import { el } from "../common/dom.js";
import { fetchDishPage, renderDishList } from "./dish-cards.js";
import { fetchLikedIds } from "./feedback.js";
import { reloadOnProfileChange, renderProfileSummary } from "./profile-summary.js";
import { callDinerApi } from "./session.js";

/** Render dishes similar to `history.state.like`. */
export async function renderSimilarScreen({ signal }) {
  const sourceDish = history.state?.like;
  if (!sourceDish) return "dishes";
  const fetchPage = (cursor) =>
    callDinerApi("GET", `/similar?${new URLSearchParams({ dish: sourceDish.id, ...(cursor && { cursor }) })}`);
  const [page, likedIds] = await Promise.all([fetchDishPage(fetchPage), fetchLikedIds()]);
  reloadOnProfileChange(() => page.profile, signal);
  return el("section", { class: "results stack" },
    el("header", { class: "heading" }, el("h1", {}, `More like ${sourceDish.title}`),
      renderProfileSummary(page.profile)),
    el("div", { class: "menu" }, renderDishList(page, likedIds)));
}
