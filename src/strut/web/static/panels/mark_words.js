// Marks a quotation inside elements. Only letters and digits are compared, since rendering drops markup.

const LETTER = /[\p{L}\p{N}]/gu;
const CLOSING = /^[.,;:!?%)\]”’"']*/;

export function markWords(elements, words) {
  const letters = elements.flatMap(textNodes).flatMap((node) => [...node.data.matchAll(LETTER)].map((match) => ({ node, at: match.index, letter: match[0] })));
  // One unit for each letter, even for one that takes two, so that a position in the text is one in the list.
  const key = (list) => list.map((letter) => letter.at(-1)).join("");
  const wanted = key(words.match(LETTER) ?? []);
  const start = wanted ? key(letters.map(({ letter }) => letter)).indexOf(wanted) : -1;
  if (start < 0) return;
  const [first, last] = [letters[start], letters[start + wanted.length - 1]];
  const nodes = elements.flatMap(textNodes);
  const end = last.at + last.letter.length;
  for (const node of nodes.slice(nodes.indexOf(first.node), nodes.indexOf(last.node) + 1)) {
    const range = new Range();
    range.setStart(node, node === first.node ? first.at : 0);
    range.setEnd(node, node === last.node ? end + node.data.slice(end).match(CLOSING)[0].length : node.length);
    if (!range.collapsed) range.surroundContents(document.createElement("mark"));
  }
}

function textNodes(element) {
  return [...element.childNodes].flatMap((node) => (node.nodeType === Node.TEXT_NODE ? [node] : textNodes(node)));
}
