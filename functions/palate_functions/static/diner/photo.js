// The photo screen: classify an upload, list similar dishes, and optionally learn from it.

import { announce, el, setChildren } from "../common/dom.js";
import { renderError, renderInlineNotice } from "../common/errors.js";
import { capitalize, formatNumber } from "../common/format.js";
import { fetchDishPage, renderDishList } from "./dish-cards.js";
import { fetchLikedIds } from "./feedback.js";
import { downscalePhoto } from "./image-resize.js";
import { createLikedPhotoList } from "./liked-photos.js";
import { reloadOnProfileChange } from "./profile-summary.js";
import { callDinerApi } from "./session.js";

const uploadPhoto = (blob, like) => callDinerApi("POST", `/photos?limit=6&like=${like}`, blob);

/** Render the photo search screen. */
export async function renderPhotoScreen({ signal, capabilities }) {
  let [likedIds, likedPhotos, profile] = await Promise.all([
    fetchLikedIds(),
    createLikedPhotoList(),
    callDinerApi("GET", "/profile"),
  ]);
  const results = el("div", { class: "menu", tabindex: -1 });
  const input = el("input", {
    type: "file",
    accept: "image/*,.heic,.heif",
    onchange: () => handleFile(input.files[0]),
  });
  const picker = el("div", { class: "picker", ondragover: (event) => event.preventDefault(), ondrop: handleDrop },
    el("div", { class: "plate" }),
    el("label", { class: "button primary chooser" }, input, "Choose or take a photo"),
    el("p", { class: "fine" }, "Palate reads the photo, and does not keep it."));
  let latestRequestId = 0;

  function handleDrop(event) {
    event.preventDefault();
    handleFile(event.dataTransfer.files[0]);
  }

  async function analyzePhoto(file) {
    const { blob, isViewable } = await downscalePhoto(file);
    const page = await fetchDishPage(() => uploadPhoto(blob, false));
    ({ profile } = page);
    if (!page.food) return renderInlineNotice("That doesn’t look like food", ["Try a closer photo of a single dish."]);
    return [
      el("div", { class: "panel reading" },
        isViewable && renderPreview(blob),
        el("div", { class: "stack" }, renderPrediction(page),
          likedPhotos.renderLikeButton(page, () => uploadPhoto(blob, true)))),
      el("h2", {}, "Dishes like it that fit you"),
      renderDishList(page, likedIds),
    ];
  }

  async function handleFile(file) {
    if (!file) return;
    const requestId = ++latestRequestId;
    setChildren(results, el("div", { class: "notice panel loading" }, el("div", { class: "plate" }),
      el("p", {}, "Having a look…")));
    const content = await analyzePhoto(file).catch((error) =>
      el("div", { role: "alert" }, renderError(error, () => handleFile(file))));
    if (requestId !== latestRequestId || signal.aborted) return;
    // Reset the input, or choosing the same file again would fire no change event.
    input.value = "";
    setChildren(results, content).focus({ preventScroll: true });
    announce(results.querySelector("h2")?.textContent ?? "");
  }

  reloadOnProfileChange(() => profile, signal);
  return el("section", { class: "photo stack" },
    el("header", { class: "heading" },
      el("h1", {}, "Start from a photo"),
      el("p", { class: "hint" }, "Show us a meal that you loved, and we’ll find dishes like it.")),
    capabilities.photos ? picker : renderUnavailableNotice(),
    results,
    likedPhotos.element);
}

const renderUnavailableNotice = () =>
  renderInlineNotice("Photos aren’t set up here",
    ["Whoever runs this Palate has not installed its photo model. You can still search for a dish by name."],
    el("a", { class: "button primary", href: "#dishes" }, "Search my dishes"));

function renderPreview(blob) {
  const src = URL.createObjectURL(blob);
  return el("img", { src, alt: "Your photo", onload: () => URL.revokeObjectURL(src) });
}

function renderPrediction({ labels: [topLabel, ...otherLabels], nutrition }) {
  const calories = nutrition?.amounts.calories;
  const formatRounded = (amount) => formatNumber(Math.round(amount / 10) * 10);
  return el("div", { class: "heading" },
    el("p", { class: "eyebrow" }, "It looks like"),
    el("h2", {}, capitalize(topLabel)),
    otherLabels.length > 0 && el("p", { class: "hint" }, `Or perhaps ${otherLabels.slice(0, 2).join(", or ")}.`),
    calories && el("p", {}, "Dishes like it have about ", el("strong", {}, `${formatRounded(calories.likely)} kcal`),
      ` a serving, and most have ${formatRounded(calories.low)} to ${formatRounded(calories.high)}. Your portion may differ.`));
}
