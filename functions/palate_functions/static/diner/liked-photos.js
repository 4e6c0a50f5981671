// Liked photos, which train the taste model. The server stores their analysis, not the images.

import { formatDate } from "../common/dates.js";
import { announce, createButton, createList, el, ignoreDoubleClick, setChildren } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { capitalize } from "../common/format.js";
import { callDinerApi } from "./session.js";

/** Load the list. Its `renderLikeButton(photo, likePhoto)` renders the like toggle for an upload. */
export async function createLikedPhotoList() {
  const element = el("div", { class: "panel stack", tabindex: -1 });
  const { alert, runAction } = createActionRunner();
  let photos, updateLikeButton;

  async function loadPhotos() {
    ({ photos } = await callDinerApi("GET", "/liked-photos"));
    element.hidden = photos.length === 0;
    setChildren(element, el("h2", {}, "Photos that you liked"), createList("liked-photos", photos.map(renderPhotoRow)),
      alert);
    updateLikeButton?.();
  }

  async function deletePhoto(id) {
    await callDinerApi("DELETE", `/liked-photos/${id}`);
    await loadPhotos();
    announce("The photo is forgotten.");
  }

  function renderPhotoRow({ id, at, labels }) {
    const onclick = () => runAction(() => deletePhoto(id).then(() => element.focus()));
    return [
      el("p", {}, el("strong", {}, capitalize(labels[0])), el("small", {}, formatDate(at))),
      el("button", { type: "button", class: "button plain small", "aria-label": `Forget ${labels[0]}`, onclick },
        "Forget"),
    ];
  }

  function renderLikeButton({ id }, likePhoto) {
    const likeRunner = createActionRunner();
    const isLiked = () => photos.some((photo) => photo.id === id);
    const toggleLike = () => (isLiked() ? deletePhoto(id) : likePhoto().then(loadPhotos));
    const likeButton = createButton("I like this food", "like",
      ignoreDoubleClick(() => likeRunner.runAction(toggleLike)));
    updateLikeButton = () => likeButton.setAttribute("aria-pressed", isLiked());
    updateLikeButton();
    return el("div", { class: "opinion" },
      likeButton, el("p", { class: "fine" }, "Palate then keeps what it read in the photo, to learn your taste."),
      likeRunner.alert);
  }

  await loadPhotos();
  return { element, renderLikeButton };
}
