// Hears of changes on the server. A browser allows six connections to a host, so one tab listens for them all.
import { call } from "./api.js";

const RETRY_MILLISECONDS = 1000;

const channel = new BroadcastChannel(`pulse ${location.pathname}`);
const listeners = new Set();
let current;
let onConnection;
let connections = 0;
let isConnected = false;

export const pulse = () => current;

/** Resolves once the server has answered. `report` is given the reason while it does not, and then nothing. */
export async function startPulse(report) {
  onConnection = report;
  while (!hear(await ask())) await pause();
  channel.onmessage = (event) => hear(event.data);
  navigator.locks.request(channel.name, listen);
}

/** Calls `react` now, and whenever what `select` takes from the pulse has changed, or the server is back. */
export function watch(select, react, signal) {
  let seen;
  const check = () => {
    const selected = select(current);
    const key = JSON.stringify([connections, selected]);
    if (key === seen) return;
    seen = key;
    react(selected);
  };
  listeners.add(check);
  signal?.addEventListener("abort", () => listeners.delete(check));
  check();
}

/** For a tab that has just started something, and should show it without waiting. */
export async function refreshPulse() {
  hear(await ask());
}

async function listen() {
  for (;;) {
    const news = await ask(isConnected ? current.version : null);
    channel.postMessage(news);
    if (!hear(news)) await pause();
  }
}

function hear(news) {
  onConnection(news.problem);
  if (news.problem) return (isConnected = false);
  if (isConnected && news.server === current.server && news.version < current.version) return true;
  if (!isConnected || news.server !== current.server) connections += 1;
  [current, isConnected] = [news, true];
  for (const check of [...listeners]) check();
  return true;
}

const ask = (seen) => call("pulse", { seen }).catch((error) => ({ problem: error.message }));
const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
