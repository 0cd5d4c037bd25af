// The steps of a question's research, in plain words.
import { h } from "../lib/dom.js";
import { capitalised, counted, duration, joined } from "../lib/format.js";
import { statusMark } from "./controls.js";
import { openPanel } from "./panel.js";

const VERBS = new Map(Object.entries({
  search: "Search",
  retrieve: "Search",
  research: "Research",
  read: "Read",
  answer: "Read and answer",
  compute: "Query the tables",
  sql: "Run the query",
  groupby: "Group",
  traverse: "Follow links",
  run_shell: "Run",
  read_file: "Read",
  edit_file: "Edit",
  write_file: "Write",
}));

export const verb = (tool) => VERBS.get(tool) ?? capitalised(tool.replaceAll("_", " "));

export function researchSteps(view, thread) {
  return view.steps.map((step) => {
    const onclick = () => openPanel({ kind: "plan", run: view.run, thread, path: step.path });
    const words = h("span.words", h("strong", verb(step.tool)), " ", h("span.muted", step.found || step.about));
    return h("button.step", { onclick, "data-key": step.path }, statusMark(step.status), words, h("span.facts", step.status !== "running" && duration(step.seconds)));
  });
}

export function researchSummary(view) {
  if (view.status === "running") return view.task ? "Working" : view.steps.length ? "Researching" : "Reading the question";
  const count = view.task ? view.task.activity.filter((item) => item.kind === "call").length : view.steps.length;
  return joined(view.task ? "Work" : "Research", counted(count, "step"));
}
