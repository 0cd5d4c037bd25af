// Builds the elements for Markdown that the server has parsed.
import { h } from "./dom.js";

const TAGS = new Set("p ul ol li pre code em strong s u blockquote hr br table thead tbody tr th td".split(" "));

/** `cite` makes the element for the numbers of citations that are side by side. */
export function markup(nodes, cite) {
  return nodes.map((node, at) => {
    // A citation never starts a line.
    if (typeof node === "string") return nodes[at + 1]?.cite ? node.replace(/ $/, "\u00a0") : node;
    if (node.cite) {
      if (nodes[at - 1]?.cite) return null;
      const end = nodes.findIndex((other, own) => own > at && !other.cite);
      return cite(nodes.slice(at, end < 0 ? undefined : end).map((other) => other.cite));
    }
    // The page's own headings take the first two levels.
    const level = node.tag.match(/^h([1-6])$/)?.[1];
    const tag = level ? `h${Math.min(6, Number(level) + 2)}` : TAGS.has(node.tag) ? node.tag : "span";
    const attributes = { start: node.start, "data-line": node.lines?.[0], "data-last": node.lines?.[1] };
    const element = h(tag, attributes, markup(node.children, cite));
    return tag === "table" ? h(".scroller", element) : element;
  });
}
