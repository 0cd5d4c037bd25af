// A run's plan as a graph. A step opens to what it was given and the rows that it gave.
import { serially, toast } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { counted, joined } from "../lib/format.js";
import { watch } from "../lib/pulse.js";
import { queryView } from "../parts/answer.js";
import { button, callout, loading, segmented } from "../parts/controls.js";
import { field, formDialog } from "../parts/dialog.js";
import { closePanel, panelHead } from "../parts/panel.js";
import { verb } from "../parts/research.js";
import { tablePart } from "../parts/table.js";
import { graphView } from "./plan_graph.js";

export function planPanel({ run, thread, path }, signal) {
  const [head, tools, graph, detail] = [h(""), h(".panel-tools"), h("", loading()), h(".stack")];
  const showError = (error) => fill(detail, callout("error", error.message));
  let view;
  let tab = "graph";
  let shown;

  const load = serially(async () => {
    view = await call("turn", { run });
    path ??= view.steps[0]?.path;
    fill(head, panelHead(view.plan ? `Plan: ${view.plan}` : "Steps", joined(counted(view.steps.length, "step"), run)));
    const canRepeat = view.plan && ["ask", "plan"].includes(view.command) && view.status !== "running";
    const again = button("Run again", async () => (await call("run_again", { run, thread }), closePanel()), { symbol: "play" });
    redraw(tools, segmented("View", { graph: "Graph", events: "Events" }, tab, (name) => ((tab = name), load())), canRepeat && h(".row", button("Save", () => save(run)), again));
    if (tab === "graph") return draw();
    shown = null;
    fill(graph, eventsView(await call("events", { run })));
    fill(detail);
  }, showError);

  const loadStep = serially(async () => {
    const step = view.steps.find((own) => own.path === path);
    const key = `${path} ${step?.status}`;
    if (step && key !== shown) fill(detail, stepView(step, await call("step", { run, path }), run, view.events));
    shown = key;
  }, showError);

  function draw() {
    redraw(graph, graphView(view.steps, path, (chosen) => ((path = chosen), draw())));
    loadStep();
  }

  fill(head, panelHead("Plan", run));
  watch((now) => now.jobs.filter((job) => job.run === run).map((job) => job.events), load, signal);
  return [head, tools, h(".panel-body.stack", graph, detail)];
}

function stepView(step, detail, run, asked) {
  return [
    h("h3", verb(step.tool), " ", step.id !== step.tool && h("code.muted", step.id)),
    detail.error && callout("error", detail.error),
    detail.arguments.length > 0 && h("dl.pairs", detail.arguments.map(([name, value]) => [h("dt", name), h("dd", value)])),
    detail.statements.length > 0 && h(".prose", detail.statements.map((text) => h("p", text))),
    detail.query && queryView(detail.query),
    detail.has_rows && tablePart({ kind: "step", run, text: step.path, asked }, `strut-${run}-${step.tool}`),
    detail.output && h("pre", detail.output),
    step.status !== "completed" && !detail.error && h("p.muted", "This step has not finished."),
  ];
}

function eventsView(events) {
  const row = ({ at, type, path, text }) => h("tr", h("td.number", (at - events[0].at).toFixed(2)), h("td.ordinal", type.replaceAll("_", " ")), h("td.text", joined(path, text)));
  return h(".grid.plain", h("table", h("thead", h("tr", h("th.number", "seconds"), h("th", "event"), h("th", "what"))), h("tbody", events.map(row))));
}

function save(run) {
  const fields = [field("Name", { name: "name", required: true, autofocus: true, placeholder: "monthly-sales" }), h("p.muted.small", "It is kept with this question’s inputs, under Plans.")];
  formDialog("Save this plan", fields, "Save", async ({ name }) => {
    await call("save_plan", { run, name: name.trim().replaceAll(/\s+/g, "-") });
    toast("Saved under Plans.");
  });
}
