// What the agent did, and what it changed.
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { markup } from "../lib/markup.js";
import { callout, statusMark } from "./controls.js";
import { diffView } from "./diff.js";
import { verb } from "./research.js";

const TODO = { pending: "waiting", in_progress: "running", done: "completed" };

export function taskActivity({ activity, todo }) {
  const list = todo.length ? [h("ul.todo", todo.map((item) => h("li", statusMark(TODO[item.status]), item.text)))] : [];
  return [...activity.map(entry), ...list];
}

function entry(item) {
  if (item.kind === "words") return h(".prose.said", markup(item.tree));
  if (item.kind !== "call") return h(`p.${item.kind}`, item.text);
  const words = h("span.words", h("strong", verb(item.tool)), " ", h("code", item.subject));
  return h("details.call", { "data-key": item.id }, h("summary.step", { "data-key": `${item.id} head` }, statusMark(item.status), words), h("pre", item.result || "No result yet."));
}

export function taskResult(task) {
  return [
    task.tree.length > 0 && h(".prose", markup(task.tree)),
    task.is_proposal && callout("plain", "Nothing was changed. Say what should be different, and the plan is revised."),
    task.verified && callout("good", "The check passes."),
    task.warnings.map((text) => callout("warning", text)),
    task.git.length > 0 && callout("plain", `In git, which Undo leaves alone: ${task.git.join("; ")}.`),
  ];
}

export function changesView({ changes, diff, is_diff_cut }) {
  if (!changes.length) return null;
  const unshown = changes.filter((name) => !diff.includes(`/${name}\n`));
  return h(
    "section.changes.stack",
    h("h3.label", `${counted(changes.length, "file")} changed`),
    diff && diffView(diff),
    is_diff_cut && h("p.muted.small", "The diff is too long to show whole. The report has all of it."),
    unshown.length > 0 && h("p.muted.small", `Changed, with no diff: ${unshown.slice(0, 50).join(", ")}${unshown.length > 50 ? ", and more" : ""}.`),
  );
}

export function undoResult({ undo, status }) {
  if (status !== "completed") return null;
  const names = undo.restored.length > 0 && undo.restored.length <= 5 ? undo.restored.join(", ") : counted(undo.restored.length, "file");
  return [
    callout("good", undo.turn && `Back to before “${undo.task}”. `, `Restored ${names}.`),
    undo.kept.map((name) => callout("warning", `Kept ${name}: ${undo.reasons[name]}.`)),
  ];
}
