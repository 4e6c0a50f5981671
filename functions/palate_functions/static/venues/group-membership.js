// Creating, joining and leaving a dining group, which the API and the UI call a table.

import { formatTime } from "../common/dates.js";
import { createButton, createList, createSubmitHandler, el } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { navigate } from "../common/navigation.js";
import { renderPanelHeader } from "../common/panels.js";
import { renderQrCode } from "../common/qr.js";
import { callWithSession } from "../diner/session.js";

const formatJoinCode = (code) => code.replace(/^(\w{4})(\w{4})$/, "$1 $2");
const reloadGroupScreen = () => navigate("table", { replace: true });

/** Create `submit`, which posts and then reloads the screen, and the `alert` for its errors. */
function createGroupSubmitter(signal) {
  const { alert, runAction } = createActionRunner();
  const submit = (path, body) =>
    runAction(async () => {
      await callWithSession("POST", `/tables${path}`, body);
      if (!signal.aborted) reloadGroupScreen();
    });
  return { alert, submit };
}

/** Render the forms to create or join a group. */
export function renderCreateOrJoin(warning, signal) {
  const [newGroupSubmitter, joinSubmitter] = [createGroupSubmitter(signal), createGroupSubmitter(signal)];
  const codeInput = el("input", {
    type: "text",
    "aria-label": "Table code",
    placeholder: "ABCD 1234",
    required: true,
    maxlength: 40,
    autocomplete: "off",
    autocapitalize: "characters",
    spellcheck: "false",
  });
  const onsubmit = createSubmitHandler(() => joinSubmitter.submit("/join", { code: codeInput.value }));
  return [
    createList("notes", [warning]),
    el("div", { class: "parts" },
      el("div", { class: "panel stack way" },
        renderPanelHeader("Start a table", "You get a code for the others to scan or type."),
        createButton("Open a table", "primary", () => newGroupSubmitter.submit("", {})),
        newGroupSubmitter.alert),
      el("form", { class: "panel stack way", onsubmit },
        renderPanelHeader("Join a table", "Type its code, or scan it with your camera."),
        el("div", { class: "entry" }, codeInput, el("button", { class: "button plain" }, "Join")),
        joinSubmitter.alert)),
  ];
}

/** Render an invitation. A link never joins automatically, so that the diner reads the warning first. */
export function renderInvitation(code, { warning, group }, signal) {
  const { alert, submit } = createGroupSubmitter(signal);
  return el("div", { class: "panel stack invitation" },
    el("div", {}, el("h2", {}, "You’re invited to a table"), el("p", { class: "code" }, formatJoinCode(code))),
    createList("notes", [warning, ...(group ? ["Joining takes you away from the table that you are at."] : [])]),
    alert,
    el("div", { class: "actions" },
      createButton("Join this table", "primary", () => submit("/join", { code })),
      createButton("Not now", "plain", reloadGroupScreen)));
}

/** Render the member count, the join code and the group's actions. */
export function renderGroupPanel({ id, members, code, qr, code_expires_at }, signal) {
  const { alert, submit } = createGroupSubmitter(signal);
  return el("div", { class: "panel seat" },
    code && renderQrCode(qr, "QR code to join this table"),
    el("div", { class: "stack" },
      el("div", {},
        el("p", { class: "diners", "aria-hidden": "true" }, Array.from({ length: members }, () => el("span"))),
        el("h2", {}, members === 1 ? "Just you so far" : `${members} at the table`)),
      code
        ? el("div", {},
          el("p", { class: "code" }, formatJoinCode(code)),
          el("p", { class: "hint" }, `Others can scan or type this until ${formatTime(code_expires_at)}.`))
        : el("p", { class: "hint" }, "The code has expired. Everyone who joined is still seated."),
      alert,
      el("div", { class: "actions" },
        !code && createButton("Get a new code", "primary small", () => submit(`/${id}/code`)),
        createButton("Leave the table", "plain small", () => submit(`/${id}/leave`)))));
}
