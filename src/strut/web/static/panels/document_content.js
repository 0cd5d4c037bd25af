// The four forms of a document: its lines, a page, a sheet's rows, or the passages that were read from it.
import { h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { markup } from "../lib/markup.js";
import { markWords } from "./mark_words.js";

const PROSE = new Set(["markdown", "rst", "text", "asciidoc", "org"]);

export function contentView(opened, asSource) {
  const { kind, tree } = opened.content;
  return tree && !asSource ? rendered(opened) : { lines, page, rows, passages }[kind](opened);
}

const overlaps = (cited, first, last = first) => cited && first <= cited[1] && cited[0] <= last;

function rendered({ content, words }) {
  const element = h(".prose.rendered", markup(content.tree));
  const touched = [...element.querySelectorAll("[data-line]")].filter(({ dataset }) => overlaps(content.cited, Number(dataset.line), Number(dataset.last)));
  const innermost = touched.filter((block) => !touched.some((other) => other !== block && block.contains(other)));
  for (const block of innermost) block.classList.add("cited");
  markWords(innermost, words);
  return element;
}

function lines({ content, quote, format }) {
  const line = (text, at) => h(overlaps(content.cited, content.first + at) ? ".line.cited" : ".line", h("span.number", content.first + at), h("span.text", text));
  const element = h(PROSE.has(format) ? ".code.wrapped" : ".code", content.lines.map(line));
  markWords([...element.querySelectorAll(".cited .text")], quote);
  return element;
}

function page({ content, quote }) {
  if (!content.png) return null;
  const percent = (share) => `${100 * share}%`;
  const box = ([left, top, width, height]) => h(".box", { style: { left: percent(left), top: percent(top), width: percent(width), height: percent(height) } });
  const picture = h("img", { src: `data:image/png;base64,${content.png}`, width: content.width, height: content.height, alt: content.text });
  return [content.is_cited && !content.boxes.length && h("blockquote.unplaced", h("mark", quote)), h(".paper", picture, content.boxes.map(box))];
}

function rows({ content }) {
  const start = [...content.first_column].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - 64, 0);
  const heading = (name, at) => h("th", { scope: "col" }, start > 0 && h("span.letter", letters(start + at)), name);
  const row = ([line, cells]) => h(overlaps(content.cited, line) ? "tr.cited" : "tr", h("th.ordinal", { scope: "row" }, line), cells.map((cell) => h("td", cell)));
  return h(".grid.sheet", h("table", h("thead", h("tr", h("th", content.name), content.header.map(heading))), h("tbody", content.rows.map(row))));
}

const letters = (number) => (number > 0 ? letters(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + ((number - 1) % 26)) : "");

/** Each slide, page, message or section is one sheet of paper. */
function passages({ content, format }) {
  const groups = [];
  for (const passage of content.passages) {
    const isSection = !passage.place || passage.place.startsWith("section ");
    const title = isSection ? (passage.heading ? "" : passage.section.join(" › ")) : passage.place;
    const key = isSection ? passage.section.join() : passage.place;
    if (groups.at(-1)?.key !== key) groups.push({ key, title, texts: [] });
    const [before, cited, after] = passage.text;
    groups.at(-1).texts.push(passage.heading && h("h4", passage.heading), passage.text.join("") && h("p", before, cited && h("mark", cited), after));
  }
  const isSlides = ["pptx", "odp"].includes(format);
  return h(isSlides ? ".passages.slides" : ".passages", groups.map(({ title, texts }) => h("section", title && h("h3.label", capitalised(title)), texts)));
}
