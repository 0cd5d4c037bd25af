// Runs what a click or a change asks for, and shows its failure.
import { Disconnected } from "./api.js";
import { h } from "./dom.js";

export function toast(text, isError = false) {
  const note = h(`.toast.${isError ? "error" : ""}`, { onclick: () => note.remove() }, text);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), isError ? 12_000 : 4000);
}

/** A handler that ignores clicks until its work is done. */
export function action(work) {
  let isWorking = false;
  return async (event) => {
    event?.preventDefault();
    if (isWorking) return;
    isWorking = true;
    try {
      await work(event);
    } catch (error) {
      toast(error.message, true);
    } finally {
      isWorking = false;
    }
  };
}

/** One `load` at a time. Calls that come meanwhile become one more, so the last result is never out of date. */
export function serially(load, onError = (error) => toast(error.message, true)) {
  let isLoading = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isLoading) return;
    isLoading = true;
    while (isWanted) {
      isWanted = false;
      try {
        await load();
      } catch (error) {
        // The banner says so, and all is loaded again when the server is back.
        if (!(error instanceof Disconnected)) onError(error);
      }
    }
    isLoading = false;
  };
}
