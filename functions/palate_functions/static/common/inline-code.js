// API text in which backticks mark code.

import { el } from "./dom.js";

/** Split `text` into strings and `code` elements. */
export const renderInlineCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? el("code", {}, part) : part));
