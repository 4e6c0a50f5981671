// JSON Schema helpers: type names, allowed values and constraints.

const CONSTRAINT_FORMATTERS = {
  minimum: (n) => `at least ${n}`,
  exclusiveMinimum: (n) => `more than ${n}`,
  maximum: (n) => `at most ${n}`,
  exclusiveMaximum: (n) => `less than ${n}`,
  minLength: (n) => (n === "1" ? "not empty" : `at least ${n} characters`),
  maxLength: (n) => `at most ${n} characters`,
  minItems: (n) => (n === "1" ? "not empty" : `at least ${n} items`),
  maxItems: (n) => `at most ${n} items`,
  maxProperties: (n) => `at most ${n} entries`,
};

/**
 * Resolve `$ref`, `anyOf` and `oneOf` to a list of schemas. Sibling keywords, such as a description,
 * apply to each. A query parameter has its own `$defs`.
 */
export function resolveVariants(spec, schema, $defs = schema.$defs) {
  const { $ref, anyOf, oneOf, ...siblingKeywords } = schema;
  const name = $ref?.split("/").at(-1);
  const subschemas = $ref ? [$defs?.[name] ?? spec.components.schemas[name]] : (anyOf ?? oneOf);
  if (!subschemas) return [{ ...siblingKeywords, $defs }];
  return subschemas.flatMap((subschema) => resolveVariants(spec, subschema, $defs)).map((variant) =>
    ({ ...variant, ...siblingKeywords }));
}

/** Resolve the schemas of an array's items or a map's values. */
function resolveItemVariants(spec, { items, additionalProperties: valueSchema, $defs }) {
  const itemSchema = items ?? valueSchema;
  return itemSchema instanceof Object ? resolveVariants(spec, itemSchema, $defs) : [];
}

/** Return `variants` and, recursively, the variants of their items. */
export const flattenVariants = (spec, variants) =>
  variants.flatMap((variant) => [variant, ...flattenVariants(spec, resolveItemVariants(spec, variant))]);

/** Format a type, such as "list of string or null". */
export function formatTypeName(spec, variants) {
  const names = variants.map((variant) => {
    const itemType = formatTypeName(spec, resolveItemVariants(spec, variant));
    if (itemType) {
      return `${variant.type === "array" ? "list" : "map"} of ${itemType.includes(" or ") ? `(${itemType})` : itemType}`;
    }
    if (variant.properties) return variant.title ?? "object";
    return variant.format ?? { array: "list" }[variant.type] ?? variant.type ?? "any";
  });
  return [...new Set(names)].join(" or ");
}

/** Return the `enum` and `const` values of `variants`. */
export const getEnumValues = (variants) =>
  variants.flatMap((variant) => variant.enum ?? ("const" in variant ? [variant.const] : []));

/** Return the keys that a map's `propertyNames` allows. */
export const getAllowedKeys = (spec, variants) =>
  getEnumValues(variants.flatMap(({ propertyNames, $defs }) =>
    (propertyNames ? resolveVariants(spec, propertyNames, $defs) : [])));

/** Describe the range and size constraints of `variants` and their items. */
export function formatConstraints(spec, variants) {
  const formatVariant = (variant) => Object.entries(CONSTRAINT_FORMATTERS)
    .filter(([name]) => name in variant)
    .map(([name, formatConstraint]) => formatConstraint(variant[name].toLocaleString("en")));
  const nestedVariants = flattenVariants(spec, variants).filter((variant) => !variants.includes(variant));
  return [...new Set([
    ...variants.flatMap(formatVariant),
    ...nestedVariants.flatMap(formatVariant).map((text) => `each ${text}`),
  ])];
}
