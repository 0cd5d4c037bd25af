// Adding a folder to the library, and watching it be read.
import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { watch } from "../lib/pulse.js";
import { button, callout, progressBar } from "./controls.js";
import { field, formDialog } from "./dialog.js";
import { approvals } from "./live.js";

export const addFolder = (path) => call("add_folder", { path });

export const addFolderButton = (look = "primary") => button("Add a folder", openFolderDialog, { look, symbol: "plus" });

function openFolderDialog() {
  const pathField = field("Folder or file", { name: "path", required: true, autofocus: true, spellcheck: "false" });
  const input = pathField.querySelector("input");
  const list = h(".folder-list");
  const entry = (symbol, name, path) => h("button.item", { type: "button", onclick: () => browse(path, true) }, icon(symbol), h("span", name));
  async function browse(path, isChosen) {
    try {
      const listing = await call("folders", { path });
      if (isChosen || !input.value) input.value = listing.path;
      const inside = listing.folders.map((name) => entry("folder", name, `${listing.path}/${name}`));
      fill(list, listing.parent !== listing.path && entry("left", "The folder above", listing.parent), inside);
      if (isChosen) list.firstChild?.focus();
    } catch (error) {
      if (isChosen) list.prepend(callout("error", error.message));
    }
  }
  const about = h("p.muted.small", "Strut reads the documents, tables and code in it, and keeps up as they change.");
  formDialog("Add a folder", [pathField, list, about], "Add", ({ path }) => addFolder(path));
  browse("", false);
}

/** The progress, the approval or the failure of the folder that was added last. */
export function addingProgress(signal) {
  const [bars, asked] = [h(".stack"), h(".stack")];
  const latest = (now) => now.jobs.findLast((job) => job.kind === "index");
  watch(latest, (job) => {
    const steps = job?.progress.length ? job.progress : [{ task: "Looking for files", done: 0, total: 1 }];
    fill(bars, job && !job.is_over && !job.approvals.length && steps.map(progressBar), job?.error && callout("error", job.error));
  }, signal);
  watch((now) => [latest(now)?.id, latest(now)?.approvals], ([id, waiting = []]) => fill(asked, approvals(id, waiting)), signal);
  return [bars, asked];
}
