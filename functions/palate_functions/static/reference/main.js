// Entry point of the API reference: operation groups, the filter and deep links.

import { sendRequest } from "../common/api.js";
import { createButton, el, setChildren } from "../common/dom.js";
import { getErrorMessage, renderNotice } from "../common/errors.js";
import { formatCount } from "../common/format.js";
import { renderInlineCode } from "../common/inline-code.js";
import { groupOperations } from "./groups.js";
import { renderOperation } from "./operation.js";

const main = document.querySelector("main");

function renderReference(spec) {
  const groups = groupOperations(spec).map(({ id, title, operations }) => {
    const views = operations.map((operation) =>
      ({ element: renderOperation(spec, operation), searchText: operation.searchText }));
    return {
      views,
      link: el("a", { href: `#${id}` }, title),
      section: el("section", { id, class: "group" }, el("h2", {}, title),
        el("div", { class: "operations" }, views.map((view) => view.element))),
    };
  });
  const count = el("p", { class: "fine", role: "status" });
  const filterInput = el("input", {
    type: "text",
    "aria-label": "Filter the routes",
    placeholder: "Filter the routes",
    autocapitalize: "off",
    oninput: applyFilter,
  });

  function applyFilter() {
    const searchTerms = filterInput.value.toLowerCase().split(/\s+/);
    for (const { views, link, section } of groups) {
      for (const { element, searchText } of views) element.hidden = !searchTerms.every((term) =>
        searchText.includes(term));
      link.hidden = section.hidden = views.every((view) => view.element.hidden);
    }
    const visibleCount = groups.flatMap((group) => group.views).filter((view) => !view.element.hidden).length;
    count.textContent = visibleCount ? formatCount(visibleCount, "route", "routes") : "No route matches.";
  }
  applyFilter();

  return el("div", { class: "reference" },
    renderIntroduction(spec),
    el("div", { class: "index" }, filterInput, count,
      el("nav", { "aria-label": "Groups of routes" }, groups.map((group) => group.link))),
    el("div", { class: "groups" }, groups.map((group) => group.section)));
}

const renderIntroduction = ({ info }) =>
  el("div", { class: "introduction" },
    el("h1", {}, "API reference"),
    el("p", { class: "hint" },
      renderInlineCode("Bodies are JSON. A token or key goes in the header `Authorization: Bearer …`. A refusal is a problem document (RFC 9457) whose `detail` names the cause. "),
      `This is Palate ${info.version}, from its `, el("a", { href: "/v1/openapi.json" }, "OpenAPI document"), "."));

function revealHashTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    const filterInput = main.querySelector("input");
    filterInput.value = "";
    filterInput.dispatchEvent(new Event("input"));
  }
  if (target.matches("details")) {
    target.open = true;
    target.querySelector("summary").focus({ preventScroll: true });
    target.dispatchEvent(new Event("toggle"));
  }
  target.scrollIntoView();
}

async function loadReference() {
  main.ariaBusy = "true";
  try {
    setChildren(main, renderReference(await sendRequest("GET", "/openapi.json")));
    revealHashTarget();
  } catch (error) {
    setChildren(main, renderNotice("The reference did not load", getErrorMessage(error),
      createButton("Try again", "primary", loadReference)));
  }
  main.ariaBusy = "false";
}

addEventListener("hashchange", revealHashTarget);
loadReference();
