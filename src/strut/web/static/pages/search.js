// Search as you type.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { joined } from "../lib/format.js";
import { onLibrary, session } from "../lib/store.js";
import { callout, corpusSelect, emptyState, page } from "../parts/controls.js";
import { openDocument } from "../parts/panel.js";
import { needsFolder } from "./library.js";

const HITS = 20;
const SHORTEST_MARKED = 4;

export function searchPage(signal) {
  const [scope, results] = [h("span"), h(".sources.hits")];
  let corpus = "";
  let hasFolders = false;
  const search = serially(async () => {
    const query = input.value.trim();
    session.set("search", input.value);
    if (!hasFolders) return fill(results, needsFolder("search", "Nothing to search"));
    if (!query) return fill(results, emptyState("search", "Find a passage", "By its words or by its meaning. No language model is used."));
    const { hits } = await call("search", { query, corpus, limit: HITS });
    const places = hits.map((hit) => hit.place);
    const card = (hit, at) =>
      h(
        "button.source",
        { onclick: () => openDocument(places, at), "data-key": hit.place.chash, "data-chash": hit.place.chash },
        h("span.place", h("strong", hit.file), h("span.muted", joined(hit.where, hit.section.join(" › ")))),
        h("span.quote", emphasised(hit.text, query)),
      );
    redraw(results, hits.length ? hits.map(card) : emptyState("search", "No passages", "Try other words, or another folder."));
  }, (error) => fill(results, callout("error", error.message)));
  const input = h("input", { type: "search", value: session.get("search", ""), placeholder: "Search your documents", "aria-label": "Search", "data-focus": true, oninput: search });
  onLibrary(({ corpora }) => {
    hasFolders = corpora.length > 0;
    redraw(scope, corpusSelect(corpora, corpus, (name) => ((corpus = name), search())));
    search();
  }, signal);
  return page("Search", null, null, h("form.row.ask", { role: "search", onsubmit: (event) => (event.preventDefault(), search()) }, input, scope), results);
}

function emphasised(text, query) {
  const stems = (query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => word.length >= SHORTEST_MARKED).map((word) => word.replace(/s$/, ""));
  return text.split(/([\p{L}\p{N}]+)/u).map((word) => (stems.some((stem) => word.toLowerCase().startsWith(stem)) ? h("strong", word) : word));
}
