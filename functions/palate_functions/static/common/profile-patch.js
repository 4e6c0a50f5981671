// Three-way merge for profile edits. The API replaces whole fields, so edits are merged into the
// current profile; a stale tab then cannot clear what was added elsewhere.

export const PICK_STRICTER = { min: Math.max, max: Math.min };

/** Return the fields that differ between `original` and `edited`, each merged into its `current` value. */
export function buildPatch(original, edited, current) {
  return Object.fromEntries(
    Object.keys(edited)
      .filter((field) => !isEqual(original[field], edited[field]))
      .map((field) => [field, mergeValue(original[field], edited[field], current[field]) ?? {}]),
  );
}

function mergeValue(original, edited, current, key) {
  if (isEqual(original, edited)) return current;
  if (Array.isArray(edited)) {
    const kept = current.filter((item) => edited.includes(item) || !original.includes(item));
    return [...new Set([...kept, ...edited.filter((item) => !original.includes(item))])];
  }
  if (typeof (edited ?? original) === "object") {
    const entries = unionKeys(edited, current)
      .map((name) => [name, mergeValue(original?.[name], edited?.[name], current?.[name], name)])
      .filter(([, value]) => value !== undefined);
    return entries.length ? Object.fromEntries(entries) : undefined;
  }
  // The user never saw a bound that was set elsewhere, so the edit must not loosen it.
  const isUnseenBound = key in PICK_STRICTER && current !== undefined && current !== original;
  return isUnseenBound ? PICK_STRICTER[key](current, edited ?? current) : edited;
}

function isEqual(a, b) {
  if (Array.isArray(a)) return a.length === b.length && a.every((item) => b.includes(item));
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  return unionKeys(a, b).every((key) => isEqual(a[key], b[key]));
}

const unionKeys = (a, b) => Object.keys({ ...a, ...b });
