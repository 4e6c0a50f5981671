// Labels for a restriction set, the diner's own or an imposed one.

import { capitalize, formatLimit, humanize } from "./format.js";

const POLICY_SUFFIXES = { allow_maybe: " (check the brand)", declared_only: " (declared)" };

/** Return one label per restriction. */
export const formatRestrictions = (restrictions) => [
  ...restrictions.allergens.map((name) => `${capitalize(humanize(name))} allergy`),
  ...restrictions.diets.map((diet) => capitalize(diet) + (POLICY_SUFFIXES[restrictions.diet_policy] ?? "")),
  ...restrictions.avoid.map((food) => `No ${food}`),
  ...Object.entries(restrictions.limits).map(([name, limit]) => formatLimit(name, limit)),
  ...Object.entries(restrictions.daily_limits).map(([name, limit]) => `${formatLimit(name, limit)} a day`),
  ...restrictions.required_tags.map((tag) => `Tagged “${tag}”`),
];

/** Describe who imposed a restriction set. */
export const formatRestrictionSource = ({ author, name }) =>
  author === "record" ? "From the medical record" : `Set by ${name || "the operator"}`;
