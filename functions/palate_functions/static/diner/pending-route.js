// The route to open after the survey and quiz: a link's venue or group, or the screen the diner came from.

const STORAGE_KEY = "palate.errand";

/** Return `{ screen, state }` or null. */
export const getPendingRoute = () => JSON.parse(sessionStorage.getItem(STORAGE_KEY));

/** Store the route for this tab. */
export const setPendingRoute = (screen, state) =>
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ screen, state }));

/** Remove the stored route. */
export const clearPendingRoute = () => sessionStorage.removeItem(STORAGE_KEY);
