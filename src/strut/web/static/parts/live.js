// What a job shows while it runs, and the journal does not keep.
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { markup } from "../lib/markup.js";
import { button, progressBar } from "./controls.js";
import { diffView } from "./diff.js";

export function liveWork(job) {
  if (!job || job.is_over) return [];
  return [
    job.findings.length > 0 && h("ul.findings", job.findings.map(({ text, place }) => h("li", { title: place }, text))),
    job.progress.map(progressBar),
    job.draft && h(".draft", h("span.label", "Draft, not yet checked"), h("p", job.draft)),
  ];
}

/** No approval takes the focus, so that a key meant for the text box never answers one. */
export function approvals(job, waiting) {
  return waiting.map(({ id, question, detail, tree }) => {
    const answer = (approved) => () => call("approve", { job, approval: id, approved });
    const isDiff = detail.startsWith("--- ");
    return h(
      "section.approval",
      { role: "alert" },
      h("h3", question),
      tree ? h(".prose", markup(tree)) : isDiff ? diffView(detail) : detail && h("pre", detail),
      h(".row", button("Approve", answer(true), { look: "primary", symbol: "check" }), button("Decline", answer(false))),
    );
  });
}
