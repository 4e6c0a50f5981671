// Renders a schema as a field list. Nested objects render lazily, when expanded.

import { el } from "../common/dom.js";
import { capitalize, formatCount } from "../common/format.js";
import { renderInlineCode } from "../common/inline-code.js";
import {
  flattenVariants,
  formatConstraints,
  formatTypeName,
  getAllowedKeys,
  getEnumValues,
  resolveVariants,
} from "./schema.js";

const renderDescription = (text) => text &&
  text.split("\n\n").map((paragraph) => el("p", { class: "hint" }, renderInlineCode(paragraph)));

const renderCodeList = (label, codes) =>
  codes.length > 0 && el("p", { class: "fine" }, `${label} `,
    [...new Set(codes)].map((code) => [el("code", {}, String(code)), " "]));

/** Wrap rendered fields in a list. */
export const renderFieldList = (items) => el("ul", { class: "fields" }, items);

/** Render a request or response body. Required markers and defaults appear only if `isRequest`. */
export function renderSchema(spec, schema, isRequest) {
  const variants = resolveVariants(spec, schema);
  const objects = variants.filter((variant) => variant.properties);
  if (!objects.length) return el("p", { class: "type" }, formatTypeName(spec, variants));
  return objects.map((object) => [renderDescription(object.description), renderProperties(spec, object, isRequest)]);
}

function renderProperties(spec, { properties: schemas, required = [] }, isRequest) {
  const items = Object.entries(schemas).map(([name, schema]) =>
    renderField(spec, name, schema, isRequest && required.includes(name), isRequest));
  return items.length ? renderFieldList(items) : el("p", { class: "hint" }, renderInlineCode("An empty object, `{}`."));
}

/** Render one field's name, type, description and constraints. */
export function renderField(spec, name, schema, isRequired, isRequest = true) {
  const variants = resolveVariants(spec, schema);
  const nestedVariants = flattenVariants(spec, variants);
  const constraints = formatConstraints(spec, variants);
  const defaultJson = JSON.stringify(schema.default);
  return el("li", {},
    el("p", { class: "naming" },
      el("b", {}, name), " ", el("span", { class: "type" }, formatTypeName(spec, variants)), " ",
      isRequired && el("span", { class: "required" }, "required")),
    renderDescription(schema.description ?? variants.find((variant) => !variant.properties)?.description),
    renderCodeList("Its keys are", getAllowedKeys(spec, nestedVariants)),
    renderCodeList(getEnumValues(variants).length ? "One of" : "Each is one of", getEnumValues(nestedVariants)),
    constraints.length > 0 && el("p", { class: "fine" }, `${capitalize(constraints.join("; "))}.`),
    renderCodeList("Matches", nestedVariants.flatMap((variant) => variant.pattern ?? [])),
    isRequest && renderCodeList("By default",
      [undefined, "null", "[]", "{}", '""'].includes(defaultJson) ? [] : [defaultJson]),
    nestedVariants.filter((variant) => variant.properties).map((object) =>
      renderNestedObject(spec, object, isRequest, schema.description)));
}

function renderNestedObject(spec, object, isRequest, parentDescription) {
  const count = formatCount(Object.keys(object.properties).length, "field", "fields");
  const element = el("details", { class: "nested", ontoggle: handleToggle },
    el("summary", {}, `${object.title ?? "Object"}: ${count}`));
  function handleToggle() {
    if (element.children.length > 1) return;
    element.append(el("div", {}, object.description !== parentDescription && renderDescription(object.description),
      renderProperties(spec, object, isRequest)));
  }
  return element;
}
