// Lays steps out from top to bottom: each is one row below the last step that it needs.
import { h, svg } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { statusMark } from "../parts/controls.js";
import { verb } from "../parts/research.js";

const [WIDTH, HEIGHT, ACROSS, DOWN, MARGIN] = [208, 52, 16, 28, 36];

export function graphView(steps, chosen, choose) {
  const rows = [];
  const rowOf = new Map();
  for (const step of steps) {
    const row = Math.max(0, ...step.needs.map((name) => (rowOf.get(name) ?? -1) + 1));
    rowOf.set(step.id, row);
    (rows[row] ??= []).push(step);
  }
  const span = (count) => count * (WIDTH + ACROSS) - ACROSS;
  const width = span(Math.max(1, ...rows.map((row) => row.length))) + 2 * MARGIN;
  const height = Math.max(0, rows.length * (HEIGHT + DOWN) - DOWN);
  const corner = (id) => {
    const row = rows[rowOf.get(id)];
    const x = (width - span(row.length)) / 2 + row.findIndex((step) => step.id === id) * (WIDTH + ACROSS);
    return { x, y: rowOf.get(id) * (HEIGHT + DOWN) };
  };
  const edges = steps.flatMap((step) => step.needs.filter((name) => rowOf.has(name)).map((name) => edge(corner(name), corner(step.id), width)));
  function node(step) {
    const { x, y } = corner(step.id);
    const style = { left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` };
    const attributes = { style, "data-key": step.path, "aria-pressed": step.path === chosen, onclick: () => choose(step.path) };
    return h("button.node", attributes, statusMark(step.status), h("strong", verb(step.tool)), h("span.facts", duration(step.seconds)), h("span.about", step.about || step.found || (step.id !== step.tool && step.id)));
  }
  const canvas = h(".canvas", { style: { width: `${width}px`, height: `${height}px` } }, svg("svg", { width, height, "aria-hidden": true }, edges), steps.map(node));
  return h(".graph", canvas);
}

/** An edge that skips a row goes round the side. */
function edge(from, to, width) {
  const [x1, y1, x2, y2] = [from.x + WIDTH / 2, from.y + HEIGHT, to.x + WIDTH / 2, to.y];
  const bend = (xa, ya, xb) => `C${xa} ${ya + DOWN * 0.6} ${xb} ${ya + DOWN * 0.2} ${xb} ${ya + DOWN}`;
  const side = width - MARGIN / 2;
  const course = y2 - y1 === DOWN ? bend(x1, y1, x2) : `${bend(x1, y1, side)} V${y2 - DOWN} ${bend(side, y2 - DOWN, x2)}`;
  return svg("path.edge", { d: `M${x1} ${y1} ${course} m-4 -6 l4 5 4 -5` });
}
