// The banner that shows while the server does not answer.
import { h } from "../lib/dom.js";
import { callout } from "./controls.js";

let banner;
let shown;

export function showConnection(problem) {
  if (problem === shown) return;
  shown = problem;
  banner?.remove();
  if (!problem) return;
  const advice = [" Your work is saved. Run ", h("code", "strut serve"), " and open the address that it prints."];
  document.body.prepend((banner = h(".banner", callout("error", h("strong", problem), advice))));
}
