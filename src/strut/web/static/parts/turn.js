// One turn of a conversation. It is drawn from the journal, with its job's live news while it runs.
import { serially, toast } from "../lib/actions.js";
import { call, download } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { counted, dollars, duration, joined, modelName } from "../lib/format.js";
import { answerView } from "./answer.js";
import { button, callout, statusMark } from "./controls.js";
import { formDialog } from "./dialog.js";
import { approvals, liveWork } from "./live.js";
import { openPanel } from "./panel.js";
import { researchSteps, researchSummary } from "./research.js";
import { changesView, taskActivity, taskResult, undoResult } from "./task.js";

const STOPPED = {
  interrupted: "This was interrupted. All that it had finished is saved.",
  cancelled: "This was stopped. All that it had finished is saved.",
};

/** Calls `draw` only when what it is given has changed, so that a button is not replaced under the pointer. */
function whenChanged(draw) {
  let seen;
  return (...values) => {
    const key = JSON.stringify(values);
    if (key !== seen) draw(...values);
    seen = key;
  };
}

/** `update` takes the run's summary and its job. Before the run begins there is only a job, and later often only a run. */
export function turnPart(thread, onGrow) {
  const [heading, notices, steps, live, asked, result, foot] = ["h2.asked", ".notices", ".steps", ".live.stack", ".stack", ".result.stack", "footer.row"].map((name) => h(name));
  const trailHead = h("summary");
  const trail = h("details.trail", trailHead, steps);
  const element = h("article.turn", heading, notices, trail, live, asked, result, foot);
  let summary;
  let view;
  let isWorking;

  const load = serially(async () => {
    const loaded = await call("turn", { run: summary.run });
    // A run ends a moment before its job does, and until then a follow-up or an undo would be refused.
    if (isWorking && loaded.status !== "running") return;
    view = loaded;
    onGrow(draw);
  }, (error) => fill(result, callout("error", error.message)));
  const loadIfChanged = whenChanged(load);
  const drawLive = whenChanged((job) => fill(live, liveWork(job)));
  const drawAsked = whenChanged((job, waiting) => fill(asked, approvals(job, waiting)));
  const drawResult = whenChanged((status) => fill(result, status !== "running" && outcome(view, thread)));
  const drawFoot = whenChanged(() => redraw(foot, actions(view, summary, thread)));
  const foldTrail = whenChanged((isOpen) => (trail.open = isOpen));

  function draw() {
    const isRunning = view.status === "running";
    const activity = view.task ? taskActivity(view.task) : researchSteps(view, thread);
    trail.hidden = Boolean(view.undo) || !(isRunning || activity.length);
    foldTrail(isRunning || Boolean(view.task && view.status !== "completed"));
    fill(trailHead, isRunning && statusMark("running"), researchSummary(view));
    redraw(steps, activity);
    drawResult(view.status, isRunning || view.events);
    drawFoot(view.status, summary.can_undo, summary.undone_by, isRunning || view.events);
    element.dataset.status = view.status;
  }

  function update(latest, job) {
    [summary, isWorking] = [latest, job && !job.is_over];
    const isUndo = summary?.command === "undo";
    heading.hidden = isUndo;
    if (heading.textContent !== (summary?.text || job?.text)) fill(heading, summary?.text || job?.text);
    fill(notices, job?.notices.filter((text) => !text.startsWith("Working in ")).map((text) => h("p", text)));
    drawLive(job);
    drawAsked(job?.id, job?.approvals ?? []);
    if (!summary) {
      trail.hidden = job.is_over || job.approvals.length > 0;
      fill(trailHead, statusMark("running"), "Starting");
      return fill(result, job.error && callout("error", job.error));
    }
    loadIfChanged(summary.status, summary.updated, job?.events, job?.is_over);
    if (view) drawFoot(view.status, summary.can_undo, summary.undone_by, view.status === "running" || view.events);
  }

  return { element, update };
}

function outcome(view, thread) {
  const resume = button("Resume", () => call("resume", { run: view.run, thread }), { symbol: "play" });
  const stopped = view.status !== "completed" && callout(view.status in STOPPED ? "warning" : "error", h("p", STOPPED[view.status] ?? view.error), view.command !== "exec" && resume);
  return [stopped, view.answer && answerView(view, thread), view.task && taskResult(view.task), view.undo ? undoResult(view) : changesView(view)];
}

function actions(view, summary, thread) {
  if (view.status === "running") return [];
  const { run, usage } = view;
  const quiet = (label, symbol, work) => button(label, work, { look: "quiet", symbol });
  const undo = (target) => () => call("undo", { run: target, thread });
  const facts = view.undo ? "" : joined(modelName(view.model), duration(view.seconds), usage.calls && counted(usage.tokens, "token"), usage.usd && dollars(usage.usd));
  return [
    summary.undone_by && h("span.tag", "undone"),
    summary.can_undo && quiet(view.undo ? "Redo" : "Undo", "undo", undo(run)),
    view.task && quiet("Rewind", "rewind", () => confirmRewind(run, thread)),
    view.answer && quiet("Copy", "copy", () => copyAnswer(run)),
    !view.undo && view.steps.length > 0 && quiet("Plan", "plan", () => openPanel({ kind: "plan", run, thread })),
    !view.undo && quiet("Report", "download", () => download("report", { run }, `${run}.html`)),
    h("span.facts", facts),
  ];
}

async function copyAnswer(run) {
  // Safari allows a write only if it begins during the click.
  const text = call("markdown", { run }).then((markdown) => new Blob([markdown], { type: "text/plain" }));
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
  toast("Copied, with its sources.");
}

function confirmRewind(run, thread) {
  const about = h("p", "The files and the conversation go back to how they were before this task. Later tasks are taken off too. You can reverse this.");
  formDialog("Rewind to before this task?", about, "Rewind", () => call("rewind", { run, thread }));
}
