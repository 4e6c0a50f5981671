// One operation: a summary that expands to its credentials, example, parameters and responses.

import { createCopyButton } from "../common/clipboard.js";
import { el } from "../common/dom.js";
import { renderInlineCode } from "../common/inline-code.js";
import { buildCurlCommand, needsDinerHeader } from "./curl.js";
import { renderField, renderFieldList, renderSchema } from "./fields.js";

const OR_LIST_FORMAT = new Intl.ListFormat("en", { type: "disjunction" });

/** Render an operation, whose details are built when it is first expanded. */
export function renderOperation(spec, operation) {
  const { id, method, path, summary } = operation;
  const element = el("details", { id, class: "operation", ontoggle: handleToggle },
    el("summary", {},
      el("span", { class: `method ${method.toLowerCase()}` }, method),
      el("span", { class: "path" }, path.split(/(?=\/)/).map((part) =>
        [el("wbr"), part.includes("{") ? el("i", {}, part) : part])),
      el("span", { class: "purpose" }, summary)));
  function handleToggle() {
    if (element.open && element.children.length === 1) element.append(renderOperationDetails(spec, operation));
  }
  return element;
}

function renderOperationDetails(spec, operation) {
  const example = el("code", {}, buildCurlCommand(spec, operation));
  return el("div", { class: "particulars" },
    operation.description && el("p", {}, renderInlineCode(operation.description)),
    el("p", { class: "credentials" }, renderCredentials(operation)),
    el("pre", {}, example),
    el("div", { class: "tools" },
      createCopyButton("plain small", example.textContent, () => getSelection().selectAllChildren(example)),
      el("a", { href: `#${operation.id}` }, "Link to this route")),
    renderParameters(spec, operation),
    operation.requestBody && [el("h3", {}, "Body"), renderRequestBody(spec, operation)],
    Object.entries(operation.responses).map(([status, response]) => renderResponse(spec, status, response)));
}

function renderCredentials(operation) {
  const credentials = operation["x-credentials"];
  if (!credentials.length) return "Open: it takes no credentials.";
  return [
    "Takes ",
    OR_LIST_FORMAT.formatToParts(credentials).map(({ type, value }) =>
      (type === "element" ? el("strong", {}, value) : value)),
    ".",
    needsDinerHeader(operation) &&
      renderInlineCode(" With an operator key, name the diner in the header `Palate-Diner`."),
  ];
}

const renderParameters = (spec, operation) =>
  ["path", "query", "header"].map((parameterLocation) => {
    const parameters = (operation.parameters ?? []).filter((parameter) => parameter.in === parameterLocation);
    return parameters.length > 0 && [
      el("h3", {}, `In the ${parameterLocation}`),
      renderFieldList(parameters.map(({ name, schema, description, required }) =>
        renderField(spec, name, { ...schema, ...(description && { description }) }, required))),
    ];
  });

function renderRequestBody(spec, { method, requestBody: { description, content } }) {
  const json = content["application/json"];
  // PATCH leaves omitted fields unchanged, so defaults do not apply.
  return json
    ? renderSchema(spec, json.schema, method !== "PATCH")
    : el("p", { class: "hint" },
      renderInlineCode(`${description}, as ${OR_LIST_FORMAT.format(Object.keys(content).map((type) => `\`${type}\``))}.`));
}

function renderResponse(spec, status, { content }) {
  const [type] = status === "204" ? [] : Object.keys(content ?? {});
  const schema = type && content[type].schema;
  if (status === "default") {
    return el("details", { class: "nested refusal" }, el("summary", {}, "Any other status is a problem document"),
      renderSchema(spec, schema, false));
  }
  return [
    el("h3", {}, "Answer ", el("span", { class: "status" }, status)),
    schema ? renderSchema(spec, schema, false) : el("p", { class: "hint" },
      type ? el("code", {}, type) : "It has no body."),
  ];
}
