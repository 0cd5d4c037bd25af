// The list of views and conversations. In a narrow window it is a drawer.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { lastName, modelName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { pulse, watch } from "../lib/pulse.js";
import { onStatus, preferences } from "../lib/store.js";
import { iconButton, progressBar, statusMark } from "./controls.js";
import { openModelDialog } from "./model.js";
import { openShortcuts } from "./shortcuts.js";

const VIEWS = [
  ["", "plus", "New conversation"],
  ["search", "search", "Search"],
  ["library", "folder", "Library"],
  ["documents", "file", "Documents"],
  ["tables", "table", "Tables"],
  ["plans", "plan", "Plans"],
  ["runs", "clock", "Runs"],
];

const sidebar = document.getElementById("sidebar");
const link = (address, ...content) => h("a.item", { href: `#/${address}`, "data-key": address || "new" }, content);
const brand = (...more) => h("a.brand", { href: "#/" }, h("img", { src: "icon.svg", alt: "" }), h("strong", "Strut"), more);

export function startSidebar() {
  const workspace = h("span.muted");
  const model = h("button.item", { onclick: openModelDialog });
  const indexing = h(".indexing");
  const skip = h("button.skip.button", { onclick: () => document.getElementById("main").focus() }, "Skip to the content");
  const foot = h(".foot", model, iconButton("theme", "Light or dark", switchTheme), iconButton("keys", "Keyboard shortcuts", openShortcuts));
  fill(sidebar, skip, brand(workspace), h(".views", VIEWS.map(([address, symbol, name]) => link(address, icon(symbol), name))), conversations(), indexing, foot);
  onStatus((status) => {
    fill(workspace, lastName(status.workspace));
    const { spec, tier } = status.model;
    fill(model, tier === "cloud" ? h("span.tag.warning", "cloud") : icon("chip"), h("span", modelName(spec))).title = `Model: ${spec}`;
  });
  watch((now) => now.indexing, (items) => fill(indexing, items.map(progressBar)));
  startDrawer();
  applyTheme();
  addEventListener("storage", applyTheme);
  addEventListener("hashchange", markCurrent);
  markCurrent();
}

function conversations() {
  const list = h(".conversations");
  let threads = [];
  const working = (now) => now.jobs.filter((job) => job.thread && !job.is_over).map((job) => [job.thread, job.approvals.length > 0]);
  function draw() {
    const needsYou = new Map(working(pulse()));
    const mark = (thread) => needsYou.has(thread) && (needsYou.get(thread) ? h("span.tag.warning", "approve") : statusMark("running"));
    const items = threads.map(({ thread, title }) => link(`c/${thread}`, h("span", { title }, title), mark(thread)));
    redraw(list, threads.length > 0 && h("h2.label", "Conversations"), items);
    markCurrent();
  }
  watch((now) => now.runs, serially(async () => ((threads = await call("conversations")), draw())));
  watch(working, draw);
  return list;
}

function markCurrent() {
  for (const item of sidebar.querySelectorAll("a.item")) item.ariaCurrent = item.hash === (location.hash || "#/").split("/", 3).join("/") ? "page" : null;
}

function startDrawer() {
  const toggle = iconButton("menu", "Menu", () => open(!sidebar.classList.contains("open")), { "aria-expanded": false });
  function open(isOpen) {
    sidebar.classList.toggle("open", isOpen);
    toggle.ariaExpanded = isOpen;
  }
  fill(document.getElementById("bar"), toggle, brand());
  addEventListener("click", (event) => toggle.contains(event.target) || open(false));
  addEventListener("keydown", (event) => event.key === "Escape" && open(false));
}

/** Choosing what the system has goes back to following it. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (preferences.get("theme") || system) === "dark" ? "light" : "dark";
  preferences.set("theme", next === system ? "" : next);
  applyTheme();
}

function applyTheme() {
  document.documentElement.style.colorScheme = preferences.get("theme", "");
}
