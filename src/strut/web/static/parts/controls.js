// Small elements that every view uses.
import { action } from "../lib/actions.js";
import { h } from "../lib/dom.js";
import { figure, size } from "../lib/format.js";
import { icon } from "../lib/icons.js";

/** `look` is any of primary, quiet and danger, joined by dots. */
export function button(label, work, { look = "", symbol, ...attributes } = {}) {
  const own = { type: "button", "data-key": label, onclick: action(work), ...attributes };
  return h(`button.button.${look}`, own, symbol && icon(symbol), label);
}

export function iconButton(symbol, label, work, attributes = {}) {
  const own = { type: "button", title: label, "aria-label": label, "data-key": label, onclick: action(work) };
  return h("button.button.quiet.square", { ...own, ...attributes }, icon(symbol));
}

/** Radio buttons that look like one switch. `options` maps each value to its label. */
export function segmented(label, options, chosen, choose) {
  const name = crypto.randomUUID();
  const option = ([value, text]) =>
    h("label", h("input", { type: "radio", name, checked: value === chosen, "data-key": `${label} ${value}`, onchange: () => choose(value) }), h("span", text));
  return h(".segmented", { role: "radiogroup", "aria-label": label }, Object.entries(options).map(option));
}

/** `options` is a list of pairs, each a value and its label. */
export function select(label, options, chosen, choose) {
  const attributes = { "aria-label": label, "data-key": label, onchange: (event) => choose(event.target.value) };
  return h("select", attributes, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

export function corpusSelect(corpora, chosen, choose) {
  const options = [["", "All folders"], ...corpora.map(({ name }) => [name, name])];
  return corpora.length > 1 && select("Folder", options, chosen, choose);
}

export function progressBar({ task, done, total, unit }) {
  const write = unit === "bytes" ? size : figure;
  const amount = total > 1 && h("span.muted", `${write(done)} of ${write(total)}`);
  return h(".progress", h("span", task), amount, h("progress", { max: total, value: total > 1 && done ? done : null, "aria-label": task }));
}

export const statusMark = (status) =>
  h(`span.status.${status}`, { role: "img", "aria-label": status }, status === "completed" ? icon("check") : status === "failed" && icon("close"));

export const callout = (kind, ...content) =>
  h(`.callout.${kind}`, { role: kind === "error" ? "alert" : null }, kind !== "plain" && icon(kind === "good" ? "check" : "warning"), h("", content));

export const emptyState = (symbol, title, text, ...more) => h(".empty", icon(symbol), h("h2", title), h("p", text), more);

export const loading = () => h(".loading", { role: "status", "aria-label": "Loading" }, statusMark("running"));

export function page(title, about, tools, ...content) {
  document.title = `${title} · Strut`;
  return h(".scroll", h(".page", h("header.page-head", h("", h("h1", title), h("p.muted", about)), tools), content));
}

/** "‹ 51–100 of 240 ›". `go` is given the direction. */
export function pager(text, noun, { hasEarlier, hasLater }, go) {
  return h(
    ".pager",
    iconButton("left", `Previous ${noun}`, () => hasEarlier && go(-1), { "aria-disabled": !hasEarlier }),
    h("span", text),
    iconButton("right", `Next ${noun}`, () => hasLater && go(1), { "aria-disabled": !hasLater }),
  );
}
