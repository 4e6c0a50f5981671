// Quiz API calls.

import { formatProfileLabels } from "./profile-summary.js";
import { callDinerApi } from "./session.js";

// Must match quiz.css.
const WATCH_MEDIA_QUERY = matchMedia("(max-width: 16rem)");

/** Call a route under /v1/diners/{id}/quiz. A watch is too small for grids, so it requests pairs. */
export const callQuizApi = (method, path, body) =>
  callDinerApi(method, `/quiz${path}${WATCH_MEDIA_QUERY.matches ? "?pairs=true" : ""}`, body);

/** Return the screen at which a diner resumes, or null if they have entered nothing. */
export async function findResumeScreen() {
  const [profile, quiz] = await Promise.all([callDinerApi("GET", "/profile"), callQuizApi("GET", "")]);
  if (quiz.done || quiz.uses_previous) return "dishes";
  return quiz.step > 1 || formatProfileLabels(profile).length > 0 ? "quiz" : null;
}
