// A document beside the answer, opened at what is cited.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { capitalised, figure, joined, lastName } from "../lib/format.js";
import { button, callout, iconButton, loading, pager, segmented } from "../parts/controls.js";
import { openDocument, panelHead } from "../parts/panel.js";
import { contentView } from "./document_content.js";

export function documentPanel({ places, index }, signal) {
  const place = places[index];
  const [head, tools, body] = [h(""), h(".panel-tools"), h(".panel-body", { tabindex: 0 }, loading())];
  const ends = { hasEarlier: index > 0, hasLater: index < places.length - 1 };
  const others = places.length > 1 && pager(`${index + 1} of ${places.length}`, "source", ends, (step) => openDocument(places, index + step));
  let opened;
  let original;
  let tab = "original";
  let at = null;

  const load = serially(async () => {
    if (tab === "about") return show(aboutView(opened, await call("fields_and_links", { corpus: place.corpus, document: place.document })));
    opened = await call("document", { ...place, at, as_text: tab === "text" });
    original ??= opened.content;
    fill(head, panelHead(opened.title || place.document, joined(opened.corpus, place.document), others));
    const current = opened.is_past && button("Open it as it is now", () => openDocument([{ ...place, chash: "" }]));
    show(opened.note && callout("warning", h("p", opened.note), current), contentView(opened, tab === "source"));
  }, (error) => fill(body, callout("error", error.message)));

  function show(...content) {
    const tabs = { original: nameOf(original), ...(original.tree && { source: "Source" }), ...(original.kind === "page" && { text: "Text" }), about: "Fields and links" };
    const choose = (name) => (([tab, at] = [name, null]), load());
    const zoom = tab === "original" && original.kind === "page" && iconButton("zoom", "Zoom", () => (body.classList.toggle("zoomed"), reveal()));
    redraw(tools, segmented("View", tabs, tab, choose), h(".row", zoom, tab !== "about" && position(opened.content, (wanted) => ((at = wanted), load()))));
    fill(body, content).scrollTop = 0;
    reveal();
  }

  const reveal = () => (body.querySelector("mark, .box") ?? body.querySelector(".cited"))?.scrollIntoView({ block: "center", inline: "center" });

  markCitations(place.chash, signal);
  fill(head, panelHead(lastName(place.document), place.corpus, others));
  load();
  return [head, tools, body];
}

const nameOf = ({ kind }) => ({ page: "Page", rows: "Table" })[kind] ?? "Document";

/** The server gives the part that has the wanted position in its middle. */
function position(content, go) {
  const { first, total, kind } = content;
  const count = kind === "page" ? 1 : content[kind].length;
  if (count >= total) return null;
  const range = kind === "page" ? `Page ${figure(first)}` : `${capitalised(kind)} ${figure(first)}–${figure(first + count - 1)}`;
  const ends = { hasEarlier: first > 1, hasLater: first + count <= total };
  return pager(`${range} of ${figure(total)}`, kind, ends, (step) => go(Math.max(1, first + Math.floor(count / 2) + step * count)));
}

function aboutView({ path }, { fields, links }) {
  const pair = ([name, value]) => [h("dt", name), h("dd", [value].flat().join(", "))];
  const link = ({ type, place }) => h("button.item", { onclick: () => openDocument([place]) }, h("span.tag", type), h("span", place.document));
  const group = (title, own) => own.length > 0 && h("section", h("h3.label", title), own.map(link));
  return h(
    ".stack.about",
    h("section", h("h3.label", "Fields"), h("dl.pairs", Object.entries({ ...fields, path }).map(pair))),
    group("Links from it", links.filter(({ is_out }) => is_out)),
    group("Links to it", links.filter(({ is_out }) => !is_out)),
    !links.length && h("p.muted", "It has no links to or from other documents."),
  );
}

/** Shows which citation or search hit is open. */
function markCitations(chash, signal) {
  const marks = [...document.querySelectorAll("[data-chash]")].filter((mark) => mark.dataset.chash === chash);
  for (const mark of marks) mark.classList.add("open");
  signal.addEventListener("abort", () => marks.forEach((mark) => mark.classList.remove("open")));
}
