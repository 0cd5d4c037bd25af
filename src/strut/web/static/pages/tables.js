// The tables in the files, and a box for SQL.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { onLibrary, session } from "../lib/store.js";
import { callout, emptyState, loading, page } from "../parts/controls.js";
import { tablePart } from "../parts/table.js";
import { needsFolder } from "./library.js";

const MOST_LISTED = 300;

export function tablesPage(signal) {
  const [list, results] = [h(".table-list", loading()), h(".tall")];
  const onkeydown = (event) => event.key === "Enter" && !event.shiftKey && (event.preventDefault(), run());
  const box = h("textarea.sql", { rows: 3, spellcheck: "false", "aria-label": "SQL", "data-focus": true, placeholder: "SELECT … FROM …", onkeydown, oninput: () => session.set("sql", box.value) });
  const form = h("form.composer", { onsubmit: (event) => (event.preventDefault(), run()) }, box, h(".tools", h("span.muted.small", "SQLite’s dialect. It can only read."), h(".row", h("button.button.primary", icon("play"), "Run"))));
  const layout = h(".tables", list, h(".stack", form, results));
  const content = h("", layout);

  function run() {
    session.set("sql", box.value);
    const hint = emptyState("table", "Choose a table", "Or write a query. Its result can be sorted, charted and exported.");
    fill(results, box.value.trim() ? tablePart({ kind: "sql", text: box.value, asked: Date.now() }, "query") : hint);
  }

  function entry({ name, rows, columns, document }) {
    const onclick = () => ((box.value = `SELECT * FROM "${name.replaceAll('"', '""')}"`), run());
    const about = columns.map((column) => column.name).join(", ");
    return h("button.source", { onclick, title: document, "data-key": name }, h("span.place", h("strong", name), h("span.muted", counted(rows, "row"))), h("span.quote", about));
  }

  const load = serially(async () => redraw(list, (await call("tables")).slice(0, MOST_LISTED).map(entry)), (error) => fill(list, callout("error", error.message)));
  onLibrary(({ corpora }) => {
    if (!corpora.length) return fill(content, needsFolder("table", "No tables"));
    if (!content.contains(layout)) fill(content, layout);
    load();
  }, signal);
  box.value = session.get("sql", "");
  run();
  return page("Tables", "Every spreadsheet, and every table inside a document.", null, content);
}
