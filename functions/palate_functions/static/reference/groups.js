// Groups operations by topic, because the OpenAPI tags only name the Lambda functions that serve them.

import { capitalize } from "../common/format.js";

// The first pattern that matches the path wins. An unmatched operation is grouped by its tag.
const GROUP_PATTERNS = {
  "Diners and profiles": /\/diners(\/\{\w+\})?$|\/(sessions|links|profile|survey|export)\b/,
  "The quiz": /\/quiz\b/,
  "Dishes and taste": /\}\/(similar|taste|map|favourites|feedback|dishes|explanation)\b|diner_id\}\/recommendations/,
  Photos: /photos\b/,
  "Meal plans": /\/plan\b/,
  "Dietitians and medical limits": /\/(dietitians|grants|restrictions|medical-record)\b/,
  "Venues and menus": /\/venues\b/,
  "Being near a venue": /\/(sightings|inbox|location-sharing|webhooks)\b/,
  Tables: /\/tables\b/,
  "The study": /\/study\b/,
  "Running Palate": /\/(admin|health|key)\b/,
};

const slugify = (text) => text.toLowerCase().match(/[a-z0-9]+/g).join("-");

/** Return `[{ id, title, operations }]`, adding `method`, `path`, `id` and `searchText` to each operation. */
export function groupOperations({ paths }) {
  const groups = new Map(Object.keys(GROUP_PATTERNS).map((title) => [title, []]));
  // Sorting puts each resource before its subresources.
  for (const path of Object.keys(paths).sort()) {
    for (const [method, operation] of Object.entries(paths[path])) {
      const title = Object.keys(GROUP_PATTERNS).find((groupTitle) => GROUP_PATTERNS[groupTitle].test(path)) ??
        capitalize(operation.tags[0]);
      const id = slugify(`${method} ${path.replace("/v1", "").replace(/\{\w+\}/g, "id")}`);
      const searchText = [method, path, title, operation.summary].join(" ").toLowerCase();
      groups.set(title, [
        ...(groups.get(title) ?? []),
        { ...operation, method: method.toUpperCase(), path, id, searchText },
      ]);
    }
  }
  return [...groups]
    .filter(([, operations]) => operations.length)
    .map(([title, operations]) => ({ id: slugify(title), title, operations }));
}
