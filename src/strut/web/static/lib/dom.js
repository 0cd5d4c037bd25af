// Builds elements. Text only ever becomes a text node, so nothing in a document or a reply can become markup.

const SVG = "http://www.w3.org/2000/svg";
// Control characters, and those that would show text in another order than it has.
const MISLEADING = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const printable = (text) => String(text).replaceAll("\r\n", "\n").replace(MISLEADING, "\ufffd");

/** h("button.primary", { onclick }, "Save"). The attributes may be left out, and so may any child that is not shown. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

/** As `fill`, but whatever has a `data-key` keeps the focus and stays open or closed. */
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const open = new Set([...element.querySelectorAll("details[open]")].map((details) => details.dataset.key));
  fill(element, children);
  for (const keyed of element.querySelectorAll("[data-key]")) {
    if (keyed.localName === "details") keyed.open ||= open.has(keyed.dataset.key);
    else if (keyed.dataset.key === focused) keyed.focus({ preventScroll: true });
  }
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

function nodes(children) {
  const shown = children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
  return shown.map((child) => (child instanceof Node ? child : printable(child)));
}
