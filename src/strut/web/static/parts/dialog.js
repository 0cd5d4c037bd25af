// Modal dialogs. The browser keeps the focus inside one, and closes it on Escape.
import { fill, h } from "../lib/dom.js";
import { button, callout, iconButton } from "./controls.js";

/** `content` is given a function that closes the dialog, and a signal for when it has closed. */
export function openDialog(title, content) {
  const closed = new AbortController();
  const dialog = h("dialog", { "aria-label": title, onclose: () => (closed.abort(), dialog.remove()) });
  const close = () => dialog.close();
  document.body.append(fill(dialog, h("header", h("h2", title), iconButton("close", "Close", close)), content(close, closed.signal)));
  dialog.showModal();
}

/** A dialog with one thing to do. If that fails, the dialog stays and says why. */
export function formDialog(title, fields, verb, submit, look = "primary") {
  openDialog(title, (close) => {
    const problem = h("");
    const confirm = h(`button.button.${look}`, verb);
    async function onsubmit(event) {
      event.preventDefault();
      confirm.disabled = true;
      try {
        await submit(Object.fromEntries(new FormData(event.target)));
        close();
      } catch (error) {
        fill(problem, callout("error", error.message));
      }
      confirm.disabled = false;
    }
    return h("form.stack", { onsubmit }, fields, problem, h("footer", button("Cancel", close), confirm));
  });
}

export const field = (label, attributes) => h("label.field", h("span", label), h("input", { type: "text", autocomplete: "off", ...attributes }));
