// Numbers, sizes and times as people read them.

export const figure = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");
export const lastName = (path) => path.split("/").findLast(Boolean) ?? "/";

export function size(bytes) {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

export function duration(seconds) {
  if (seconds == null) return "";
  return seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export function when(timestamp) {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" });
}

export const modelName = (spec) => (spec === "none" ? "No model" : lastName(spec.replace(/^[\w-]+:/, "")));
export const dollars = (amount) => (amount < 0.01 ? "under $0.01" : `$${amount.toFixed(2)}`);
