// A conversation: its turns, and the text box.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pulse, watch } from "../lib/pulse.js";
import { session } from "../lib/store.js";
import { composer } from "../parts/composer.js";
import { emptyState } from "../parts/controls.js";
import { turnPart } from "../parts/turn.js";

const NEAR_THE_END = 60;
const LOOK_AGAIN_MILLISECONDS = 2000;

/** It opens at the `sought` run, or at its latest. */
export function conversationPage(signal, thread = "", sought = "") {
  const list = h(".turns");
  const scroller = h(".scroll", list);
  const box = composer(thread, signal);
  const nothing = emptyState("clock", "Nothing is here", "This conversation is empty, or its runs were removed.");
  const jobsOf = (now) => now.jobs.filter((job) => job.thread === thread);
  let parts = new Map();
  let summaries;
  let timer;
  let isAtLatest = true;

  /** The latest turn stays at the top until the user scrolls. One that is working is followed as it grows. */
  function following(change) {
    const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
    change();
    const isWorking = jobsOf(pulse()).some((job) => !job.is_over);
    if (isWorking && (isAtEnd || isAtLatest)) scroller.scrollTop = scroller.scrollHeight;
    else if (isAtLatest) (parts.get(sought)?.element ?? list.lastElementChild)?.scrollIntoView();
  }

  function draw() {
    if (!summaries) return;
    const jobs = jobsOf(pulse());
    const turns = summaries.map((summary) => [summary.run, summary, jobs.findLast((job) => job.run === summary.run)]);
    const last = jobs.at(-1);
    const hasNoRun = last && !summaries.some(({ run }) => run === last.run);
    if (hasNoRun && (!last.is_over || (last.error && !last.run))) turns.push([last.id, null, last]);
    if (parts.size && turns.length && !parts.has(turns.at(-1)[0])) [isAtLatest, sought] = [true, ""];
    parts = new Map(turns.map(([key]) => [key, parts.get(key) ?? turnPart(thread, following)]));
    const elements = turns.length ? [...parts.values()].map((part) => part.element) : last ? [] : [nothing];
    for (const child of [...list.children]) if (!elements.includes(child)) child.remove();
    elements.forEach((element, at) => list.children[at] === element || list.insertBefore(element, list.children[at] ?? null));
    for (const [key, summary, job] of turns) parts.get(key).update(summary, job);
    document.title = `${last?.approvals.length ? "Approve? " : ""}Strut`;
    giveBack(last);
  }

  /** A task that was rewound, or what was typed too late for one to hear, goes back into the text box, once. */
  function giveBack(job) {
    if (!job?.returned.length || session.get(`returned ${job.id}`)) return;
    session.set(`returned ${job.id}`, true);
    box.add(job.returned.join("\n"));
  }

  const load = serially(async () => {
    summaries = await call("conversation", { thread });
    following(draw);
    // Nothing tells of the end of another process that is killed.
    const isElsewhere = summaries.some(({ status }) => status === "running") && jobsOf(pulse()).every((job) => job.is_over);
    clearTimeout(timer);
    if (isElsewhere) timer = setTimeout(() => signal.aborted || load(), LOOK_AGAIN_MILLISECONDS);
  });

  for (const type of ["wheel", "touchmove", "pointerdown", "keydown"]) scroller.addEventListener(type, () => (isAtLatest = false), { passive: true });
  watch((now) => now.runs, load, signal);
  watch(jobsOf, () => following(draw), signal);
  return [h("h1.unseen", "Conversation"), scroller, h(".dock", box.element)];
}
