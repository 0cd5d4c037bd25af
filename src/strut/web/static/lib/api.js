// Calls the server with the token. Local storage is separate for each port, as cookies are not.

const KEY = `token ${location.pathname}`;

export class Disconnected extends Error {}

/** Takes the token, or a ticket for it, out of the address. */
export async function signIn() {
  const [, kind, value] = location.hash.match(/^#(token|ticket)=([\w-]+)$/) ?? [];
  if (!kind) return;
  history.replaceState(null, "", "#/");
  // Only a token that works replaces the stored one, so an old link signs no tab out.
  const response = await post(kind === "ticket" ? "redeem" : "pulse", {}, value).catch(() => null);
  if (response?.ok) localStorage.setItem(KEY, kind === "ticket" ? (await response.json()).token : value);
}

export async function call(name, body = {}) {
  return (await request(name, body)).json();
}

export async function download(name, body, file) {
  const bytes = await (await request(name, body)).arrayBuffer();
  const link = Object.assign(document.createElement("a"), { download: file });
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function request(name, body) {
  const response = await post(name, body, localStorage.getItem(KEY) ?? "").catch(() => {
    throw new Disconnected("Strut is not running.");
  });
  if (response.status === 401) throw new Disconnected("This tab is not signed in.");
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

function post(name, body, token) {
  return fetch(`/api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    // Under the page's own policy, some browsers would send "null" as the origin.
    referrerPolicy: "same-origin",
  });
}
