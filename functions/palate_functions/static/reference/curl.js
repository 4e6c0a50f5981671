// Builds a minimal curl command for an OpenAPI operation.

import { getEnumValues, resolveVariants } from "./schema.js";

const EXAMPLES_BY_FORMAT = { date: "2030-01-31", "date-time": "2030-01-31T12:00:00Z" };
const EXAMPLE_RECORD = { resourceType: "AllergyIntolerance", code: { text: "Peanut" } };
// Bodies for operations where the required fields alone would be rejected or uninformative.
const EXAMPLE_BODIES = {
  "patch-diners-id-profile": { diets: ["vegetarian"], allergens: ["peanut"], goals: { calories: "reduce" } },
  "post-diners-id-feedback": { dish: "DISH", rating: 5 },
  "post-diners-id-sightings": { location: { lat: 48.745, lon: 9.106 } },
  "put-diners-id-restrictions": { limits: { sodium_mg: { max: 600 } } },
  "put-venues-id": { name: "Canteen", location: { lat: 48.745, lon: 9.106 } },
  "put-venues-id-menu": { dishes: [{ id: "dal", title: "Dal", ingredients: ["lentils", "onion"] }] },
  "post-diners-id-medical-record-preview": { bundle: EXAMPLE_RECORD },
  "post-diners-id-medical-record": { bundle: EXAMPLE_RECORD, confirmation: "CONFIRMATION" },
  // The OpenAPI document has no schema for these.
  "post-webhooks-events": {
    type: "diner.sighted",
    timestamp: EXAMPLES_BY_FORMAT["date-time"],
    data: { user_id: "USER_ID", venue: "VENUE" },
  },
  "post-webhooks-owntracks": { _type: "location", lat: 48.745, lon: 9.106, tst: 1896091200 },
};
// Keyed by security scheme. `credential` is a description such as "the diner's token".
const AUTH_ARGUMENT_BUILDERS = {
  bearer: (credential) => `-H "Authorization: Bearer $${credential.match(/token|key|code/)[0].toUpperCase()}"`,
  basic: () => '-u "$USERNAME:$PASSWORD"',
  signature: () => '-H "webhook-id: $ID" -H "webhook-timestamp: $NOW" -H "webhook-signature: v1,$SIGNATURE"',
};

/** Check whether an operator key needs the Palate-Diner header on this operation. */
export const needsDinerHeader = ({ path }) => path.startsWith("/v1/tables");

function buildExample(spec, schema, name) {
  const variants = resolveVariants(spec, schema);
  const [{ type, format, properties, required = [], minimum, minItems, items }] = variants;
  if (getEnumValues(variants).length) return getEnumValues(variants)[0];
  if (type === "object") {
    return Object.fromEntries(required.map((item) => [item, buildExample(spec, properties[item], item)]));
  }
  if (type === "array") return minItems ? [buildExample(spec, items, name)] : [];
  if (type === "boolean") return true;
  return type === "string" ? (EXAMPLES_BY_FORMAT[format] ?? name.toUpperCase()) : Math.max(minimum ?? 1, 1);
}

function buildBodyArguments(spec, { id, requestBody }) {
  const json = requestBody?.content["application/json"];
  if (requestBody && !json) return ["-F photo=@photo.jpg"];
  const body = EXAMPLE_BODIES[id] ?? (json && buildExample(spec, json.schema, "body"));
  return body ? ['-H "Content-Type: application/json"', `-d '${JSON.stringify(body)}'`] : [];
}

/** Build a curl command with only the operation's required inputs. */
export function buildCurlCommand(spec, operation) {
  const { method, path, parameters = [], security = spec.security, "x-credentials": [credential] } = operation;
  const query = parameters.filter((item) => item.in === "query" && item.required).map(({ name, schema }) =>
    [name, buildExample(spec, schema, name)]);
  const url = location.origin + path.replace(/\{(\w+)\}/g, (_, name) => `$${name.toUpperCase()}`);
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}"${url}${query.length ? `?${new URLSearchParams(query)}` : ""}"`,
    credential && AUTH_ARGUMENT_BUILDERS[Object.keys(security[0])[0]](credential),
    ...buildBodyArguments(spec, operation),
  ].filter(Boolean).join(" \\\n  ");
}
