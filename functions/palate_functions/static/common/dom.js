// DOM helpers. String children become text nodes, so text is never parsed as HTML.

const flattenChildren = (children) =>
  children.flat(Infinity).filter((child) => child instanceof Node || typeof child === "string");

/** Create an element. Function attributes are listeners; false, null and undefined ones are omitted. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(element, children);
}

/** Replace the children of `element` and return it. */
export function setChildren(element, ...children) {
  element.replaceChildren(...flattenChildren(children));
  return element;
}

/** Create a button with the CSS classes in `variant`. */
export const createButton = (label, variant, onclick) =>
  el("button", { type: "button", class: `button ${variant}`, onclick }, label);

/** Wrap a click listener to skip the second click of a double click. */
export const ignoreDoubleClick = (listener) => (event) => event.detail < 2 && listener(event);

/** Wrap `listener` to prevent native form submission. */
export const createSubmitHandler = (listener) => (event) => {
  event.preventDefault();
  listener();
};

/** Create a `ul`, or return false if `items` is empty. */
export const createList = (className, items) =>
  items.length > 0 && el("ul", { class: className }, items.map((item) => el("li", {}, item)));

/** Create a labelled checkbox or radio button. */
export const createChoice = (className, inputAttributes, ...label) =>
  el("label", { class: className }, el("input", inputAttributes), el("span", {}, label));

/** Announce `text` to screen readers without moving focus. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

/** Open a modal dialog, labelled by its first `h2` and removed with the current screen. */
export function openDialog(className, ...children) {
  const dialog = el("dialog", { class: className, "aria-labelledby": "dialog-title" }, children);
  dialog.querySelector("h2").id = "dialog-title";
  dialog.addEventListener("close", () => dialog.remove());
  document.querySelector("dialog")?.remove();
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return dialog;
}
