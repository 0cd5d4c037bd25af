// A table that the server pages and sorts, with its chart and its export.
import { serially } from "../lib/actions.js";
import { call, download } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { counted, figure } from "../lib/format.js";
import { chartView } from "./chart.js";
import { button, callout, iconButton, loading, pager, select } from "./controls.js";
import { openDocument } from "./panel.js";

const ROWS = 50;
const LONG_CELL = 36;

/** `origin` tells the server which table it is. `name` is for the exported file. */
export function tablePart(origin, name) {
  const [figureBox, grid, foot, notes] = [h(""), h(".grid", { tabindex: 0, role: "region", "aria-label": "Rows" }, loading()), h("footer.row"), h("")];
  const element = h(".table", figureBox, grid, foot, notes);
  const wanted = { first: 0, sort: null, descending: false, measure: null };
  let table;
  let chart;
  let isCharted;

  const load = serially(async () => {
    const asked = { ...wanted };
    table = await call("rows", { origin, count: ROWS, ...asked });
    if ("chart" in table) chart = table.chart;
    isCharted ??= Boolean(chart?.fits);
    redraw(grid, table.total ? h("table", h("thead", headings(asked)), h("tbody", table.rows.map(row))) : h("p.none.muted", "No rows."));
    grid.scrollTop = 0;
    fill(notes, table.notes.map((text) => callout("warning", text)));
    drawChart();
  }, (error) => element.replaceWith(callout("error", error.message)));

  function change(changes) {
    Object.assign(wanted, changes);
    load();
  }

  const hasPlaces = () => table.rows.some(({ places }) => places.length);

  function headings({ sort, descending }) {
    const heading = (column, at) => {
      const onclick = () => change({ first: 0, sort: at, descending: sort === at ? !descending : column.kind === "number" });
      const order = sort === at ? (descending ? "descending" : "ascending") : null;
      return h(`th.${column.kind}`, { scope: "col", "aria-sort": order }, h("button", { onclick, "data-key": `column ${at}` }, column.name));
    };
    return h("tr", hasPlaces() && h("th.opens", { "aria-label": "Source" }), table.columns.map(heading));
  }

  function row({ cells, exact, places }) {
    const open = () => openDocument(places);
    const opener = hasPlaces() && h("td.opens", places.length > 0 && iconButton("file", `Open ${places[0].document}`, open));
    const onclick = (event) => places.length && !event.target.closest("button") && getSelection().isCollapsed && open();
    const cell = (text, at) =>
      text.length > LONG_CELL ? h(`td.${table.columns[at].kind}.long`, { title: text }, h("span", text)) : h(`td.${table.columns[at].kind}`, { title: exact[at] }, text);
    return h(places.length ? "tr.linked" : "tr", { onclick }, opener, cells.map(cell));
  }

  function drawChart() {
    const measures = chart?.measures.map((at) => [String(at), table.columns[at].name]) ?? [];
    const choice = measures.length > 1 && select("Figure to chart", measures, String(chart.measure), (at) => change({ first: 0, measure: Number(at) }));
    redraw(figureBox, isCharted && chart && chartView(chart, choice));
    const { first, sort, descending } = wanted;
    const range = `${figure(first + 1)}–${figure(first + table.rows.length)} of ${figure(table.total)}`;
    const ends = { hasEarlier: first > 0, hasLater: first + ROWS < table.total };
    redraw(
      foot,
      table.total > ROWS ? pager(range, "rows", ends, (step) => change({ first: first + step * ROWS })) : h("span.count", counted(table.total, "row")),
      chart && button("Chart", () => ((isCharted = !isCharted), drawChart()), { look: "quiet", symbol: "chart", "aria-pressed": isCharted }),
      button("Export CSV", () => download("export", { origin, sort, descending }, `${name}.csv`), { look: "quiet", symbol: "download" }),
    );
  }

  load();
  return element;
}
