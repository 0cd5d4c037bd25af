// The indexed folders: how far each is, and what was skipped.
import { call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { counted, figure, joined } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { watch } from "../lib/pulse.js";
import { onLibrary, session } from "../lib/store.js";
import { button, callout, emptyState, page, progressBar } from "../parts/controls.js";
import { formDialog } from "../parts/dialog.js";
import { addFolderButton, addingProgress } from "../parts/folders.js";

export function libraryPage(signal) {
  const [indexing, list] = [h(".stack"), h(".stack")];
  const meanwhile = h("p.muted.small", "You can ask and search already. Until a passage is embedded it is found by its words, and after that by its meaning too.");
  watch((now) => now.indexing, (items) => fill(indexing, items.map(progressBar), items.some(({ task }) => task.startsWith("Embedding")) && meanwhile), signal);
  onLibrary(({ corpora, problem }) => {
    const empty = emptyState("folder", "No folders yet", "Add one, and Strut reads it and keeps up with every change.");
    redraw(list, problem && callout("error", problem), corpora.length ? corpora.map(card) : empty);
  }, signal);
  return page("Library", "The folders that Strut answers from. A saved file is read again at once.", addFolderButton(), addingProgress(signal), indexing, list);
}

function card(corpus) {
  const { name, skipped } = corpus;
  const state = corpus.is_missing ? h("span.tag.warning", "missing") : corpus.passages == null || corpus.unembedded ? h("span.tag", corpus.passages == null ? "reading" : "embedding") : h("span.tag.good", "up to date");
  const browse = () => (session.set("documents", { corpus: name, text: "" }), (location.hash = "#/documents"));
  const row = ({ path, reason }) => h("tr", h("td.text", path), h("td.text.muted", reason));
  const more = corpus.skipped_in_all - skipped.length;
  return h(
    "section.card",
    h(
      "header",
      icon("folder"),
      h(".titles", h("h2", name, " ", state), h("p.muted.small", corpus.paths.join(", ")), h("p", joined(counted(corpus.documents, "document"), corpus.passages && counted(corpus.passages, "passage")))),
      h(".row", button("Browse", browse, { "data-key": `browse ${name}` }), button("Remove", () => remove(name), { look: "quiet", "data-key": `remove ${name}` })),
    ),
    corpus.is_missing && callout("warning", "The folder is not there now, so it stays as it was last read."),
    corpus.problem && callout("error", corpus.problem),
    skipped.length > 0 &&
      h(
        "details.more",
        { "data-key": name },
        h("summary", { "data-key": `skipped ${name}` }, `${figure(corpus.skipped_in_all)} skipped, in whole or in part`),
        h(".grid.plain", h("table", h("tbody", skipped.map(row)))),
        more > 0 && h("p.muted.small", `And ${figure(more)} more, which `, h("code", "strut index"), " lists."),
      ),
  );
}

function remove(corpus) {
  const about = h("p", "Strut stops reading it, and takes it out of the index. Your files are not touched, and earlier answers stay.");
  formDialog(`Remove “${corpus}”?`, about, "Remove", () => call("remove_folder", { corpus }), "danger");
}

export const needsFolder = (symbol, title) => emptyState(symbol, title, "Nothing is indexed yet.", h("a.button.primary", { href: "#/library" }, "Go to the Library"));
