// A unified diff, file by file, with the numbers of the lines. Every line of it is shown.
import { h } from "../lib/dom.js";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

export const diffView = (diff) => h(".diffs", filesOf(diff.replace(/\n$/, "").split("\n")).map(fileView));

/** The counts in a hunk's header say where it ends, since a removed line may look like the header of a file. */
function filesOf(lines) {
  const files = [];
  let [before, after, toRemove, toAdd] = [0, 0, 0, 0];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    const isInHunk = toRemove > 0 || toAdd > 0;
    if (!isInHunk && line.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ")) {
      const [source, target] = [line.slice(4), lines[++at].slice(4)];
      const fate = target === "/dev/null" ? "deleted" : source === "/dev/null" ? "new" : "";
      files.push({ name: (fate === "deleted" ? source : target).slice(2), fate, rows: [] });
      continue;
    }
    if (!files.length) files.push({ name: "", rows: [] });
    const { rows } = files.at(-1);
    const hunk = !isInHunk && line.match(HUNK);
    if (hunk) {
      [before, toRemove, after, toAdd] = hunk.slice(1).map((number) => Number(number ?? 1));
      if (rows.length) rows.push({ kind: "gap", text: "⋯" });
    } else if (!isInHunk || line.startsWith("\\")) {
      rows.push({ kind: "gap", text: line });
    } else {
      const kind = { "+": "added", "-": "removed" }[line[0]] ?? "";
      rows.push({ kind, number: kind === "removed" ? before : after, sign: line[0], text: line.slice(1) });
      if (kind !== "added") [before, toRemove] = [before + 1, toRemove - 1];
      if (kind !== "removed") [after, toAdd] = [after + 1, toAdd - 1];
    }
  }
  return files;
}

function fileView({ name, fate, rows }) {
  const count = (kind) => rows.filter((row) => row.kind === kind).length;
  const line = ({ kind, number, sign, text }) => h(`.line.${kind}`, h("span.number", number), h("span.sign", sign), h("span", text));
  return h(
    "details.diff",
    { open: true },
    h("summary", h("strong", name), fate && h("span.tag", fate), h("span.plus", `+${count("added")}`), h("span.minus", `−${count("removed")}`)),
    h(".code", { tabindex: 0 }, rows.map(line)),
  );
}
