// The tables in the files, and a box for SQL.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { counted, figure } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { onLibrary, session } from "../lib/store.js";
import { callout, emptyState, loading, page } from "../parts/controls.js";
import { tablePart } from "../parts/table.js";
import { needsFolder } from "./library.js";

const MOST_LISTED = 100;
const FEW = 8;
const GROUPS = { file: "Files", catalog: "About the documents", combined: "Combined", inside: "Inside documents" };

export function tablesPage(signal) {
  const [list, results] = [h(".table-list", loading()), h(".tall")];
  const onkeydown = (event) => event.key === "Enter" && !event.shiftKey && (event.preventDefault(), run());
  const box = h("textarea.sql", { rows: 3, spellcheck: "false", "aria-label": "SQL", "data-focus": true, placeholder: "SELECT … FROM …", onkeydown, oninput: () => session.set("sql", box.value) });
  const form = h("form.composer", { onsubmit: (event) => (event.preventDefault(), run()) }, box, h(".tools", h("span.muted.small", "SQLite’s dialect. It can only read."), h(".row", h("button.button.primary", icon("play"), "Run"))));
  const finder = h("input", { type: "search", placeholder: "Find a table", "aria-label": "Find a table", hidden: true, oninput: drawList });
  const layout = h(".tables", h(".stack", finder, list), h(".stack", form, results));
  const content = h("", layout);
  let tables;

  function run() {
    session.set("sql", box.value);
    const hint = emptyState("table", "Choose a table", "Or write a query. Its result can be sorted, charted and exported.");
    fill(results, box.value.trim() ? tablePart({ kind: "sql", text: box.value, asked: Date.now() }, "query") : hint);
    drawList();
  }

  function drawList() {
    if (!tables) return;
    const words = finder.value.trim().toLowerCase();
    const matches = tables.filter(({ name, document, columns }) => [name, document, ...columns].join("\n").toLowerCase().includes(words));
    const group = ([key, title]) => {
      const own = matches.filter((table) => table.group === key);
      const more = own.length > MOST_LISTED && h("p.muted.small", `And ${figure(own.length - MOST_LISTED)} more, which you can find by name.`);
      return own.length > 0 && [h("h2.label", title), own.slice(0, MOST_LISTED).map(entry), more];
    };
    finder.hidden = tables.length <= FEW && !words;
    redraw(list, matches.length ? Object.entries(GROUPS).map(group) : h("p.muted.small", "No table has that in its name, file or columns."));
  }

  function entry({ name, rows, columns, document }) {
    const query = `SELECT * FROM "${name.replaceAll('"', '""')}"`;
    const attributes = { onclick: () => ((box.value = query), run()), title: document, "data-key": name, "aria-current": box.value === query || null };
    return h("button.source", attributes, h("span.place", h("strong", name), h("span.muted", counted(rows, "row"))), h("span.quote", columns.join(", ")));
  }

  const load = serially(async () => ((tables = await call("tables")), drawList()), (error) => fill(list, callout("error", error.message)));
  onLibrary(({ corpora }) => {
    if (!corpora.length) return fill(content, needsFolder("table", "No tables"));
    if (!content.contains(layout)) fill(content, layout);
    load();
  }, signal);
  box.value = session.get("sql", "");
  run();
  return page("Tables", "Every spreadsheet, and every table inside a document.", null, content);
}
