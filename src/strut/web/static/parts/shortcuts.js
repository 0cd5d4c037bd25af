// The keys that work everywhere.
import { h } from "../lib/dom.js";
import { openDialog } from "./dialog.js";
import { closePanel } from "./panel.js";

const KEYS = [
  ["Enter", "Send. With Shift, a new line"],
  ["/", "Go to the text box"],
  ["N", "Start a conversation"],
  ["S", "Search"],
  ["1 – 9", "Open a citation of the last answer"],
  ["[  ]", "The previous or next citation"],
  ["Esc", "Close the panel, or leave the text box"],
  ["?", "Show this list"],
];

const click = (selector, within = document) => within?.querySelector(selector)?.click();

const ACTIONS = new Map([
  ["/", () => document.querySelector("#main [data-focus]")?.focus()],
  ["n", () => (location.hash = "#/")],
  ["s", () => (location.hash = "#/search")],
  ["[", () => click('#panel [data-key="Previous source"]')],
  ["]", () => click('#panel [data-key="Next source"]')],
  ["?", openShortcuts],
  ...[..."123456789"].map((number) => [number, () => click(`[data-source="${number}"]`, [...document.querySelectorAll(".answer")].at(-1))]),
]);

export function startShortcuts() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.isComposing || document.querySelector("dialog[open], :popover-open")) return;
    const isTyping = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
    if (event.key === "Escape") return isTyping ? document.getElementById("main").focus() : closePanel();
    if (isTyping || !ACTIONS.has(event.key)) return;
    event.preventDefault();
    ACTIONS.get(event.key)();
  });
}

export function openShortcuts() {
  openDialog("Keyboard shortcuts", () => h("dl.pairs", KEYS.map(([key, what]) => [h("dt", h("kbd", key)), h("dd", what)])));
}
