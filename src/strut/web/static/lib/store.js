// What several parts show, and what is remembered in the browser.
import { serially } from "./actions.js";
import { call } from "./api.js";
import { watch } from "./pulse.js";

/** The result of a call, which is made again when `select` of the pulse changes. */
function shared(name, select) {
  const listeners = new Set();
  let value;
  let isStarted = false;
  const load = serially(async () => {
    const loaded = await call(name);
    if (JSON.stringify(loaded) === JSON.stringify(value)) return;
    value = loaded;
    for (const listener of [...listeners]) listener(value);
  });
  return (listener, signal) => {
    listeners.add(listener);
    signal?.addEventListener("abort", () => listeners.delete(listener));
    if (value) listener(value);
    if (!isStarted) watch(select, load);
    isStarted = true;
  };
}

const downloads = (now) => now.jobs.flatMap((job) => job.progress).filter((item) => item.unit === "bytes").length;

export const onStatus = shared("status", (now) => [now.model, downloads(now), now.jobs.filter((job) => job.kind === "download").map((job) => job.is_over)]);
export const onLibrary = shared("library", (now) => now.index);

function remembered(storage) {
  const key = (name) => `${name} ${location.pathname}`;
  return {
    get: (name, otherwise) => JSON.parse(storage.getItem(key(name))) ?? otherwise,
    set: (name, value) => storage.setItem(key(name), JSON.stringify(value)),
  };
}

export const preferences = remembered(localStorage);
/** For this tab alone. Whatever the user has typed is kept here, and not in the address, which goes into the history. */
export const session = remembered(sessionStorage);
