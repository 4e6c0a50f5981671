// Medical record import: choose a file, review the findings and confirm.

import { ApiError } from "../common/api.js";
import { createButton, el, setChildren } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { formatCount } from "../common/format.js";
import { renderPanelHeader } from "../common/panels.js";
import { createFindingList } from "./findings.js";

// The server's limit is lower. This one only stops a huge file, such as a video, from freezing the page.
const MAX_FILE_BYTES = 50e6;

const TOO_LARGE_ADVICE =
  "Export only the patient’s details, allergies, diet orders and conditions, if you can. Keep the conditions: " +
  "coeliac disease and some food allergies are filed there. You can also import a record in several parts.";

const createTooLargeError = (cause) => new ApiError(413, `${cause} ${TOO_LARGE_ADVICE}`);

/** Render the import panel. `onImported` gets the updated profile. */
export function renderRecordPanel(callApi, surveyOptions, onImported) {
  const title = renderPanelHeader("Medical record",
    "Take allergies and diet orders from a FHIR R4 file in JSON, which many patient portals export. " +
      "You review them first. An import only ever adds restrictions, and the file is not kept.");
  const status = el("p", { class: "done", role: "status" });
  const review = el("div", { class: "review stack", tabindex: -1, hidden: true });
  const input = el("input", {
    type: "file",
    accept: ".json,application/json,application/fhir+json",
    onchange: handleFileChange,
  });
  const filePicker = el("label", { class: "button plain chooser" }, "Choose a FHIR file", input);
  const { alert, runAction } = createActionRunner();

  function handleFileChange() {
    const [file] = input.files;
    // Reset the input, or choosing the same file again would fire no change event.
    input.value = "";
    if (file) runAction(() => previewRecord(file));
  }

  async function previewRecord(file) {
    setChildren(status);
    filePicker.setAttribute("aria-busy", true);
    try {
      const bundle = await readFhirBundle(file);
      showReview(file.name, bundle, await callApi("POST", "/medical-record/preview", { bundle }).catch((error) => {
        throw error.status === 413 ? createTooLargeError(error.message) : error;
      }));
    } finally {
      filePicker.removeAttribute("aria-busy");
    }
  }

  function showReview(fileName, bundle, { confirmation, patient, findings }) {
    const pendingStatus = el("p", { class: "hint", role: "status" });
    const confirmButton = createButton("Confirm and import", "primary", () => runAction(importRecord));
    const { element, resolutions, countUnresolved } = createFindingList(findings, surveyOptions, updatePendingStatus);

    function updatePendingStatus() {
      confirmButton.disabled = countUnresolved() > 0;
      setChildren(pendingStatus, confirmButton.disabled
        ? `${formatCount(countUnresolved(), "item needs", "items need")} a decision first.`
        : "Nothing is stored until you confirm.");
    }

    async function importRecord() {
      onImported(await callApi("POST", "/medical-record", { bundle, confirmation, resolutions }));
      closeReview();
      setChildren(status, "Imported. Palate kept the restrictions, and nothing else from the file.");
    }

    setChildren(review,
      el("p", { class: "whose" },
        el("strong", {}, patient ? `The record of ${patient}` : "The record does not say whose it is"),
        el("span", { class: "fine" }, `${fileName}. Check that it is the right person’s.`)),
      findings.length
        ? [element, pendingStatus, alert]
        : el("p", { class: "nothing" }, "It holds no allergies and no diet orders, so there is nothing to import."),
      el("div", { class: "actions" }, findings.length > 0 && confirmButton,
        createButton("Discard", "plain", closeReview)));
    updatePendingStatus();
    review.hidden = false;
    filePicker.hidden = true;
    review.focus();
  }

  function closeReview() {
    setChildren(review).hidden = true;
    filePicker.hidden = false;
    filePicker.after(setChildren(alert));
    title.querySelector("h2").focus();
  }

  return el("section", { class: "panel stack record" },
    title,
    filePicker,
    alert,
    review,
    status);
}

async function readFhirBundle(file) {
  if (file.size > MAX_FILE_BYTES) throw createTooLargeError(`${file.name} is too large.`);
  const bundle = await file.text().then(JSON.parse).catch(() => null);
  if (bundle?.constructor !== Object) {
    throw new ApiError(422,
      `${file.name} is not a FHIR file in JSON. Export the record as FHIR R4, in JSON rather than XML or PDF.`);
  }
  return bundle;
}
