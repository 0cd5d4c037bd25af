// An answer, with the citations that open its sources.
import { toast } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, joined } from "../lib/format.js";
import { markup } from "../lib/markup.js";
import { button, callout, iconButton } from "./controls.js";
import { openDocument } from "./panel.js";
import { tablePart } from "./table.js";

const SHOWN_AT_FIRST = 4;
const MOST_CHIPS = 3;

export function answerView({ answer, run, events, about }, thread) {
  const { sources } = answer;
  const places = sources.map((source) => source.place);
  const opens = (number) => ({ type: "button", "data-source": number, "data-chash": places[number - 1].chash, onclick: () => openDocument(places, number - 1) });
  function chip(number, text = number) {
    const { file, where } = sources[number - 1];
    return h("button.cite", { ...opens(number), title: `${file}, ${where}`, "aria-label": `Source ${number}: ${file}, ${where}` }, text);
  }
  function cite(numbers) {
    const shown = numbers.length > MOST_CHIPS + 1 ? numbers.slice(0, MOST_CHIPS) : numbers;
    return h("span.cites", "\u2060", shown.map((number) => chip(number)), shown !== numbers && chip(numbers[MOST_CHIPS], `+${numbers.length - MOST_CHIPS}`));
  }
  const cards = sources.map((source, index) => sourceCard(source, index + 1, opens(index + 1)));
  const [first, rest] = cards.length > SHOWN_AT_FIRST + 1 ? [cards.slice(0, SHOWN_AT_FIRST), cards.slice(SHOWN_AT_FIRST)] : [cards, []];
  const notes = [answer.reading && `Read as: ${answer.reading}.`, ...answer.notes].filter(Boolean);
  return h(
    ".answer.stack",
    about && h("p.muted", about),
    h(".prose", markup(answer.tree, cite), answer.remarks.map((text) => h("p", text))),
    answer.notices.length > 0 && callout(answer.found === "partly" ? "warning" : "plain", answer.notices.map((text) => h("p", text))),
    answer.narrowed && callout("plain", h("p", answer.narrowed.text), button("Ask in all folders", () => call("send", { text: answer.narrowed.question, thread, mode: "ask", corpus: "all" }))),
    answer.has_table && tablePart({ kind: "answer", run, asked: events }, `strut-${run}`),
    answer.query && queryView(answer.query, answer.query_in_words),
    cards.length > 0 && h("section.sources", h("h3.label", "Sources"), first, rest.length > 0 && h("details.more", h("summary", counted(rest.length, "more source")), rest)),
    notes.length > 0 && h("p.muted.small", notes.join(" ")),
  );
}

function sourceCard(source, number, attributes) {
  const where = joined(source.where, source.section.join(" › "), source.recognised && "recognised by OCR");
  return h("button.source", attributes, h("span.cite", number), h("span.place", h("strong", source.file), h("span.muted", where)), h(source.is_code ? "code.quote" : "span.quote", source.quote));
}

export function queryView(query, inWords) {
  const copy = iconButton("copy", "Copy the query", async () => (await navigator.clipboard.writeText(query), toast("Copied.")));
  return h("section.query", h("header", h("h3.label", "Query"), copy), h("pre", query), inWords && h("p.muted.small", inWords));
}
