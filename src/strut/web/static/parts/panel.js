// The panel beside the page, for a document or a plan. It is still there after a reload.
import { fill, h } from "../lib/dom.js";
import { session } from "../lib/store.js";
import { iconButton } from "./controls.js";

const panel = document.getElementById("panel");
const narrow = matchMedia("(max-width: 860px)");
let kinds;
let closing = new AbortController();
let opener;

export function startPanel(known) {
  kinds = known;
  narrow.addEventListener("change", cover);
  const { address, wanted } = session.get("panel", {});
  if (address === location.hash) openPanel(wanted);
}

/** `wanted.kind` chooses the panel, which is given all of `wanted`. */
export function openPanel(wanted) {
  if (!panel.contains(document.activeElement)) opener = document.activeElement;
  closing.abort();
  closing = new AbortController();
  session.set("panel", { address: location.hash, wanted });
  panel.setAttribute("aria-label", wanted.kind === "plan" ? "Plan" : "Document");
  fill(panel, kinds[wanted.kind](wanted, closing.signal)).hidden = false;
  cover();
  panel.focus({ preventScroll: true });
}

export function closePanel() {
  if (panel.hidden) return;
  closing.abort();
  session.set("panel", {});
  fill(panel).hidden = true;
  cover();
  opener?.focus({ preventScroll: true });
}

export const openDocument = (places, index = 0) => openPanel({ kind: "document", places, index });

export const panelHead = (title, about, ...tools) =>
  h("header.panel-head", h(".titles", h("h2", { title }, title), h("p.muted", about)), tools, iconButton("close", "Close the panel", closePanel));

/** In a narrow window it covers the page, which the keyboard must then not reach. */
function cover() {
  for (const id of ["main", "bar"]) document.getElementById(id).inert = narrow.matches && !panel.hidden;
}
