// The text box. What is typed survives a reload, and stays if it could not be sent.
import { action } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { refreshPulse, watch } from "../lib/pulse.js";
import { onLibrary, preferences, session } from "../lib/store.js";
import { corpusSelect, iconButton, segmented, select } from "./controls.js";
import { field, formDialog } from "./dialog.js";

const MODES = { auto: "Auto", ask: "Ask", do: "Change" };
const HINTS = { auto: "Ask a question, or describe a change", ask: "Ask about your documents", do: "Describe the change to make" };
const EFFORTS = [["quick", "Quick"], ["normal", "Normal"], ["thorough", "Thorough"]];
const USUAL = { effort: "normal", confirm: true, propose: false, verify: "" };

/** With no `thread`, sending starts a conversation. Returns the element, and a way to put text in it. */
export function composer(thread, signal) {
  const draft = `draft ${thread}`;
  let mode = session.get("mode", "auto");
  let corpus = "";
  let job;
  const box = h("textarea", { rows: 1, "aria-label": "Message", "data-focus": true, oninput: () => put(box.value), onkeydown });
  const [scope, buttons] = [h("span"), h(".row")];

  function put(text) {
    if (box.value !== text) box.value = text;
    session.set(draft, text);
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }

  const submit = action(async () => {
    const text = box.value.trim();
    if (!text) return;
    const { propose, ...options } = { ...USUAL, ...preferences.get("options") };
    const chosen = mode === "do" && propose ? "propose" : mode;
    const sent = job?.can_steer ? await call("steer", { job: job.id, text }) : await call("send", { text, thread, mode: chosen, corpus, ...options });
    put(box.value.trim().startsWith(text) ? box.value.trim().slice(text.length) : box.value);
    await refreshPulse();
    if (sent && !thread) location.hash = `#/c/${sent.thread}`;
  });

  function onkeydown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  }

  function draw() {
    box.placeholder = job?.can_steer ? "Steer the task. It hears you at its next step" : thread && mode !== "do" ? "Follow up" : HINTS[mode];
    redraw(
      buttons,
      job && iconButton("stop", "Stop", () => call("cancel", { job: job.id }), { class: "button square stop" }),
      (!job || job.can_steer) && h("button.button.primary.square", { "aria-label": "Send", title: "Send", "data-key": "send" }, icon("send")),
    );
  }

  const running = (now) => now.jobs.find((other) => thread && other.thread === thread && !other.is_over);
  watch((now) => running(now) && { id: running(now).id, can_steer: running(now).can_steer }, (latest) => ((job = latest), draw()), signal);
  onLibrary(({ corpora }) => {
    corpus = corpora.some(({ name }) => name === session.get("corpus")) ? session.get("corpus") : "";
    redraw(scope, corpusSelect(corpora, corpus, (name) => session.set("corpus", (corpus = name))));
  }, signal);
  box.value = session.get(draft, "");
  queueMicrotask(() => put(box.value));

  const modes = segmented("Mode", MODES, mode, (value) => (session.set("mode", (mode = value)), draw()));
  const tools = h(".tools", modes, scope, iconButton("sliders", "Options", openOptions), buttons);
  const add = (text) => (put([box.value, text].filter(Boolean).join("\n")), box.focus());
  return { element: h("form.composer", { onsubmit: submit }, box, tools), add, submit };
}

function openOptions() {
  const options = { ...USUAL, ...preferences.get("options") };
  const tick = (name, label) => h("label.tick", h("input", { type: "checkbox", name, checked: options[name] }), label);
  const fields = [
    h("label.field", h("span", "How much to read for a question"), select("Effort", EFFORTS, options.effort, (value) => (options.effort = value))),
    tick("confirm", "Ask me before each change or command"),
    tick("propose", "With Change, propose a plan first"),
    field("A command that must pass before a task is done", { name: "verify", value: options.verify, placeholder: "pytest -q", spellcheck: "false" }),
  ];
  formDialog("Options", fields, "Save", (given) =>
    preferences.set("options", { effort: options.effort, confirm: "confirm" in given, propose: "propose" in given, verify: given.verify.trim() }),
  );
}
