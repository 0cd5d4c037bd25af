// Earlier runs, from this page and from every other interface.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { watch } from "../lib/pulse.js";
import { button, emptyState, loading, page, statusMark } from "../parts/controls.js";

const STEP = 100;
const KINDS = { ask: "question", do: "task", exec: "command" };
const MARKS = { completed: "completed", running: "running", failed: "failed" };

export function runsPage(signal) {
  const list = h(".runs", loading());
  let limit = STEP;
  const load = serially(async () => {
    const runs = await call("runs", { limit });
    const more = runs.length === limit && button("Show earlier runs", () => ((limit += STEP), load()));
    redraw(list, runs.length ? runs.map(row) : emptyState("clock", "No runs yet", "Every question and task is kept here, to read, resume or undo."), more);
  });
  watch((now) => now.runs, load, signal);
  return page("Runs", "All that Strut has done in this project, here or elsewhere.", null, list);
}

function row(run, _, runs) {
  const undone = run.command === "undo" && (runs.find((other) => other.run === run.text && other.command !== "undo")?.text ?? run.text);
  const state = run.undone_by ? "undone" : run.status !== "completed" && run.status.replaceAll("_", " ");
  return h(
    "a.run",
    { href: `#/c/${run.thread}/${run.run}`, "data-key": run.run },
    statusMark(MARKS[run.status] ?? "interrupted"),
    h("span.words", undone ? `Undo: ${undone}` : run.text),
    state && h(run.undone_by ? "span.tag" : "span.tag.warning", state),
    h("span.facts", KINDS[run.command] ?? run.command),
    h("time.facts", { datetime: run.updated }, when(run.updated)),
  );
}
