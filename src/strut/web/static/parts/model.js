// Choosing the model, and downloading Strut's own.
import { call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { joined, modelName, size } from "../lib/format.js";
import { watch } from "../lib/pulse.js";
import { onStatus } from "../lib/store.js";
import { button, callout, progressBar } from "./controls.js";
import { openDialog } from "./dialog.js";

const WITHOUT = "Without a model, Strut still searches, counts and quotes. It writes no answers and makes no changes.";

const use = (spec) => call("use_model", { spec });
const needsDownload = (status) => status.model.note === "not downloaded";

/** Says whether the model is ready, and offers the ways to make it so. */
export function modelSetup(signal) {
  const [about, controls, bars] = [h("p.muted"), h(".row"), h(".stack")];
  let status;
  let job;
  function draw() {
    if (!status) return;
    const { model } = status;
    const isDownloading = job && !job.is_over;
    const ready = status.others.filter((other) => other.ready).slice(0, 3);
    redraw(about, describe(status));
    redraw(
      controls,
      isDownloading && button("Pause", () => call("cancel", { job: job.id })),
      !isDownloading && needsDownload(status) && button(`Download ${size(status.to_download)}`, () => call("download_model"), { look: "primary", symbol: "download" }),
      !isDownloading && !model.ready && [ready.map(({ spec }) => button(`Use ${modelName(spec)}`, () => use(spec))), button("Go on without a model", () => use("none"), { look: "quiet", title: WITHOUT })],
    );
  }
  const download = (now) => now.jobs.findLast((other) => other.kind === "download");
  watch(download, (latest) => {
    job = latest;
    const hasFailed = job?.error && job.error !== "Interrupted." && !status?.model.ready;
    const steps = job?.progress.length ? job.progress : [{ task: "Preparing", done: 0, total: 1 }];
    redraw(bars, job && !job.is_over && steps.map(progressBar), hasFailed && callout("error", job.error));
  }, signal);
  watch((now) => [download(now)?.id, download(now)?.is_over], draw, signal);
  onStatus((latest) => ((status = latest), draw()), signal);
  return h(".stack", about, bars, controls);
}

function describe(status) {
  const { model } = status;
  if (model.spec === "none") return WITHOUT;
  if (needsDownload(status)) return "Strut’s own model is downloaded once, and then runs on this machine. Your files never leave it.";
  if (!model.ready) return `${model.spec} is not ready. ${model.note}`;
  if (model.tier === "cloud") return `Your questions, and the passages that are read for them, are sent to ${model.spec}.`;
  return `${modelName(model.spec)} is ready, and runs on this machine.`;
}

export function openModelDialog() {
  openDialog("Model", (close, signal) => {
    const list = h(".choices");
    onStatus((status) => {
      const models = new Map([status.model, ...status.others].map((model) => [model.spec, model]));
      const first = status.first_model.startsWith("embedded") ? [] : [status.first_model];
      const choice = (spec) => {
        const model = models.get(spec);
        const attributes = { type: "button", "data-key": spec, "aria-pressed": spec === status.model.spec };
        const facts = spec === "none" ? "search, counts and quotes" : joined(spec.match(/^([\w-]+):/)?.[1], model?.tier, model?.size && size(model.size), model?.note);
        return button([h("strong", modelName(spec)), h("span.muted", facts)], () => use(spec), attributes);
      };
      redraw(list, [...new Set([...models.keys(), ...first, "none"])].sort().map(choice));
    }, signal);
    return h(".stack", list, modelSetup(signal), h("p.muted.small", "For a hosted model, start Strut with ", h("code", "--model"), "."));
  });
}
