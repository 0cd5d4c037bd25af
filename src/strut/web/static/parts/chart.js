// Draws the chart that the server chose. A point is [x, y, its label, its figure as written].
import { fill, h, svg } from "../lib/dom.js";

const HEIGHT = 240;
const MARGIN = { top: 12, right: 16, bottom: 28, left: 52 };
const LABEL_WIDTH = 96;

export function chartView(chart, choice) {
  const title = `${chart.title} ${chart.kind === "dots" ? "against" : "by"} ${chart.across}`.replaceAll("_", " ");
  const names = chart.series.map(({ name }, at) => h(`span.series-${at}`, name || "(none)"));
  return h(
    "figure.chart",
    { "data-kind": chart.kind },
    h("figcaption", h("strong", title), names.length > 1 && h(".legend", names), choice),
    chart.kind === "bars" ? bars(chart.series[0].points) : plot(chart, title),
    chart.note && h("p.muted.small", chart.note),
  );
}

function bars(points) {
  const values = points.map(([, y]) => y);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const share = (length) => `${(100 * length) / (high - low || 1)}%`;
  const bar = (y) => h(y < 0 ? ".bar.negative" : ".bar", { style: { marginLeft: share(Math.min(y, 0) - low), width: share(Math.abs(y)) } });
  return h(".bars", points.map(([, y, label, written]) => [h("span.name", { title: label }, label), h(".track", bar(y)), h("span.value", written)]));
}

/** It is drawn again at each width, so that its text keeps its size. */
function plot(chart, title) {
  const box = h(".plot", { role: "img", "aria-label": `${title}. The table below has the figures.` });
  new ResizeObserver(() => box.clientWidth && draw(box, chart)).observe(box);
  return box;
}

function draw(box, { kind, series }) {
  const width = box.clientWidth;
  const points = series.flatMap((line) => line.points);
  const [xs, ys] = [0, 1].map((at) => points.map((point) => point[at]));
  const [low, high] = [Math.min(...ys), Math.max(...ys)];
  // The axis starts at zero, unless that would flatten the figures.
  const levels = ticks(low > 0 && low < 0.7 * high ? 0 : low, high, 5, ys.every(Number.isInteger));
  const across = kind === "dots" ? ticks(Math.min(...xs), Math.max(...xs), width / LABEL_WIDTH, xs.every(Number.isInteger)) : xs;
  const x = scale(Math.min(...across), Math.max(...across), MARGIN.left + 12, width - MARGIN.right - 20);
  const y = scale(levels[0], levels.at(-1), HEIGHT - MARGIN.bottom, MARGIN.top);
  const labels = kind === "dots" ? across.map((value) => [value, short(value, across)]) : spaced(points, x);
  const tip = h(".tip", { hidden: true });
  const ring = svg("circle.ring", { r: 6, visibility: "hidden" });

  function onpointermove({ offsetX, offsetY }) {
    const distance = ([px, py]) => Math.hypot(x(px) - offsetX, (y(py) - offsetY) / (kind === "dots" ? 1 : 4));
    const point = points.reduce((best, other) => (distance(other) < distance(best) ? other : best));
    const { name } = series.find((line) => line.points.includes(point));
    fill(tip, h("span.muted", [name, point[2]].filter(Boolean).join(", ")), " ", h("strong", point[3])).hidden = false;
    Object.assign(tip.style, { left: `${Math.min(Math.max(x(point[0]), 80), width - 80)}px`, top: `${y(point[1])}px` });
    for (const [attribute, value] of Object.entries({ cx: x(point[0]), cy: y(point[1]), visibility: "visible" })) ring.setAttribute(attribute, value);
  }

  const marks = ({ points: own }, at) =>
    svg(
      `g.series-${at}`,
      kind === "line" && svg("polyline", { points: own.map(([px, py]) => `${x(px)},${y(py)}`).join(" ") }),
      (kind === "dots" || own.length <= 40) && own.map(([px, py]) => svg("circle", { cx: x(px), cy: y(py), r: 3 })),
    );
  const level = (value) => [
    svg("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
    svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, short(value, levels)),
  ];
  const onpointerleave = () => ((tip.hidden = true), ring.setAttribute("visibility", "hidden"));
  const below = labels.map(([value, text]) => svg("text", { x: x(value), y: HEIGHT - 8, "text-anchor": "middle" }, text));
  fill(box, svg("svg", { width, height: HEIGHT, onpointermove, onpointerleave }, levels.map(level), below, series.map(marks), ring), tip);
}

const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);

/** Round values that take in `low` and `high`, about `count` steps apart. */
function ticks(low, high, count, areWhole) {
  const rough = Math.max((high - low || Math.abs(high) || 1) / Math.max(count, 1), areWhole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(2, Math.ceil(high / step) - first + 1) }, (_, at) => (first + at) * step);
}

/** With no more digits than it takes to tell the values apart. */
function short(value, all) {
  const written = (number, digits) => number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: digits });
  return written(value, [3, 4, 6].find((digits) => new Set(all.map((other) => written(other, digits))).size === all.length) ?? 12);
}

/** The labels of as many points as have room. */
function spaced(points, x) {
  const labels = [];
  for (const [value, , label] of points.toSorted((one, other) => one[0] - other[0])) {
    const text = label.slice(0, 16);
    if (!labels.length || x(value) - x(labels.at(-1)[0]) >= 8 * text.length + 20) labels.push([value, text]);
  }
  return labels;
}
