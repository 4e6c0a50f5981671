// Nearby venues. The position is requested on a click, sent only in a request body, and discarded with the screen.

import { announce, createButton, el, setChildren } from "../common/dom.js";
import { renderError, renderInlineNotice } from "../common/errors.js";
import { formatCount, formatDistance } from "../common/format.js";
import { renderRetakeRow } from "../diner/retake.js";
import { callDinerApi } from "../diner/session.js";
import { renderFoodCourtDemo } from "./demo.js";
import { createPollingView } from "./polling.js";
import { createRecommendationRenderer, renderVenuePanels } from "./recommendations.js";
import { fetchDiningContext, renderRestrictionSummary, renderVenueLayout } from "./shared.js";

const SEARCH_RADIUS_M = 800;
const QR_HINT = "You can also scan a venue’s QR code with your camera.";
const PERMISSION_DENIED_MESSAGE = [
  "Location is turned off for Palate",
  "Allow it in your browser’s settings for this site.",
];
const NO_POSITION_MESSAGE = [
  "We couldn’t find your position",
  "Check that location is on. It often helps to step outside.",
];

const getCurrentPosition = () =>
  new Promise((resolve, reject) =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve({ lat: coords.latitude, lon: coords.longitude, accuracy_m: coords.accuracy }),
      reject,
      { enableHighAccuracy: true, timeout: 15_000 }));

/** Render the "Near me" screen, or redirect if there are no menus. */
export async function renderNearScreen({ signal, capabilities }) {
  if (!capabilities.menus) return capabilities.catalog ? "dishes" : "";
  const results = el("div", { class: "stack", tabindex: -1 });
  const renderRecommendations = createRecommendationRenderer(3);
  let searchController = new AbortController();
  signal.addEventListener("abort", () => searchController.abort());

  const renderSearchPrompt = (title, text, buttonLabel = "Try again", footnote = QR_HINT) =>
    renderInlineNotice(title, [text],
      createButton(buttonLabel, "primary", () => searchNearby(getCurrentPosition)),
      el("p", { class: "fine" }, footnote));

  const renderVenues = (nearby) => [
    renderRestrictionSummary(nearby.profile),
    nearby.venues.length
      ? [
        el("div", { class: "found" },
          el("p", { class: "hint" },
            `${formatCount(nearby.venues.length, "venue", "venues")} within ${formatDistance(SEARCH_RADIUS_M)}`),
          createButton("Look again", "quiet", () => searchNearby(getCurrentPosition))),
        renderVenuePanels(nearby, renderRecommendations),
      ]
      : renderSearchPrompt("Nothing near you", `No venue is within ${formatDistance(SEARCH_RADIUS_M)} of here.`,
        "Look again"),
  ];

  async function loadResults(getLocation, searchSignal) {
    try {
      const location = await getLocation();
      if (searchSignal.aborted) return null;
      if (location.accuracy_m > SEARCH_RADIUS_M) {
        return renderSearchPrompt("Your position is too vague",
          `Your device only knows it to within ${formatDistance(location.accuracy_m)}. Turn on precise location.`);
      }
      const query = { location, within_m: SEARCH_RADIUS_M, limit: 20 };
      const fetchVenues = async () => ({
        ...(await fetchDiningContext()),
        ...(await callDinerApi("POST", "/sightings", query)),
      });
      return await createPollingView(fetchVenues, renderVenues, searchSignal);
    } catch (error) {
      if (error instanceof GeolocationPositionError) {
        return renderSearchPrompt(...(error.code === error.PERMISSION_DENIED
          ? PERMISSION_DENIED_MESSAGE
          : NO_POSITION_MESSAGE));
      }
      if (error.status === 0) return renderSearchPrompt("You seem to be offline", error.message, "Try again", "");
      return renderError(error, () => searchNearby(getLocation));
    }
  }

  async function searchNearby(getLocation) {
    searchController.abort();
    searchController = new AbortController();
    const searchSignal = searchController.signal;
    const loadingNotice = renderInlineNotice("Looking around…", ["If your browser asks for your location, allow it."]);
    loadingNotice.classList.add("loading");
    setChildren(results, loadingNotice).focus({ preventScroll: true });
    scrollTo(0, 0);
    const content = await loadResults(getLocation, searchSignal);
    if (searchSignal.aborted) return;
    setChildren(results, content);
    announce(results.querySelector(".found p, h2, .failure p")?.textContent ?? "");
  }

  setChildren(results,
    renderSearchPrompt("What’s good around here?", "See what the venues within a short walk have for you.",
      "Use my location", "Palate uses your position for this search, and does not keep it."));
  return renderVenueLayout(
    el("h1", {}, "Near me"),
    results,
    renderFoodCourtDemo(capabilities, (location) => searchNearby(() => location)),
    !capabilities.catalog && renderRetakeRow(signal));
}
