// Builds the elements for Markdown that the server has parsed.
import { h } from "./dom.js";

const TAGS = new Set("p ul ol li pre code em strong s u blockquote hr br table thead tbody tr th td".split(" "));

/** `cite` makes the element for a citation's number. */
export function markup(nodes, cite) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    if (node.cite) return cite(node.cite);
    // The page's own headings take the first two levels.
    const level = node.tag.match(/^h([1-6])$/)?.[1];
    const tag = level ? `h${Math.min(6, Number(level) + 2)}` : TAGS.has(node.tag) ? node.tag : "span";
    const attributes = { start: node.start, "data-line": node.lines?.[0], "data-last": node.lines?.[1] };
    const element = h(tag, attributes, markup(node.children, cite));
    return tag === "table" ? h(".scroller", element) : element;
  });
}
