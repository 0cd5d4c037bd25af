// Every document with its fields.
import { fill, h, redraw } from "../lib/dom.js";
import { onLibrary, session } from "../lib/store.js";
import { corpusSelect, page } from "../parts/controls.js";
import { tablePart } from "../parts/table.js";
import { needsFolder } from "./library.js";

export function documentsPage(signal) {
  const wanted = session.get("documents", { corpus: "", text: "" });
  const input = h("input", { type: "search", value: wanted.text, placeholder: "Words in a name or field, or conditions: status=Final, created>=2020", "aria-label": "Filter", "data-focus": true });
  const [scope, results] = [h("span"), h(".tall.list")];
  const form = h("form.row.ask", { onsubmit: (event) => (event.preventDefault(), show()) }, input, scope, h("button.button", "Filter"));
  function show() {
    session.set("documents", Object.assign(wanted, { text: input.value }));
    fill(results, tablePart({ kind: "documents", ...wanted, asked: Date.now() }, "documents"));
  }
  let counts;
  onLibrary(({ corpora }) => {
    if (!corpora.some(({ name }) => name === wanted.corpus)) wanted.corpus = "";
    form.hidden = !corpora.length;
    redraw(scope, corpusSelect(corpora, wanted.corpus, (name) => ((wanted.corpus = name), show())));
    const before = counts;
    counts = corpora.map(({ documents }) => documents).join();
    if (!corpora.length) fill(results, needsFolder("file", "No documents"));
    else if (counts !== before) show();
  }, signal);
  return page("Documents", "Open one to read it, and to see its fields and links.", null, form, results);
}
