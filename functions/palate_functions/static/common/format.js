// Formatting of API names and numbers for display.

const ALLERGEN_LABELS = {
  crustacean: "Crustaceans",
  mollusc: "Molluscs",
  tree_nut: "Tree nuts",
  peanut: "Peanuts",
  sulphite: "Sulphites",
};
const UNIT_LABELS = { g: "g", mg: "mg", ug: "µg" };

export const GOAL_LABELS = { reduce: "Less", maintain: "Steady", increase: "More" };

/** Uppercase the first letter. */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Replace underscores with spaces. */
export const humanize = (name) => name.replaceAll("_", " ");

/** Return an allergen's label. */
export const formatAllergen = (name) => ALLERGEN_LABELS[name] ?? capitalize(humanize(name));

/** Format with thousands separators. */
export const formatNumber = (number, maximumFractionDigits = 0) =>
  number.toLocaleString("en", { maximumFractionDigits });

/** Format a count with its noun: "2 dishes". */
export const formatCount = (number, singular, plural) => `${formatNumber(number)} ${number === 1 ? singular : plural}`;

/** Format metres as m or km. */
export const formatDistance = (metres) =>
  metres < 1000 ? `${formatNumber(metres)} m` : `${formatNumber(metres / 1000, 1)} km`;

/** Format 0.5 as "50%". */
export const formatPercent = (fraction, decimals = 0) => `${(100 * fraction).toFixed(decimals)}%`;

/** Format a price. `currency` may be an ISO code, a symbol, a word or empty. */
export const formatPrice = (amount, currency) =>
  /^[A-Z]{3}$/.test(currency)
    ? amount.toLocaleString("en", { style: "currency", currency })
    : `${amount.toLocaleString("en", { minimumFractionDigits: 2 })} ${currency}`.trim();

/** Derive `{ label, unit }` from the name alone, so nutrients missing from the catalog work too. */
export function parseNutrientName(name) {
  const [, stem = name, unit] = name.match(/^(.+)_(g|mg|ug)$/) ?? [];
  const label = humanize(stem).replace(/^(vitamin )(.+)/, (_, word, code) => word + code.toUpperCase());
  return { label, unit: UNIT_LABELS[unit] ?? "kcal" };
}

/** Format a limit: "Sodium at most 600 mg". */
export function formatLimit(name, { min, max }) {
  const { label, unit } = parseNutrientName(name);
  let range = `${min} to ${max}`;
  if (min === undefined) range = `at most ${max}`;
  if (max === undefined) range = `at least ${min}`;
  return `${capitalize(label)} ${range} ${unit}`;
}
