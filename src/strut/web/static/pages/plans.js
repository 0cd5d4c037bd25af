// The saved and the built-in plans.
import { serially } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { refreshPulse } from "../lib/pulse.js";
import { button, callout, loading, page } from "../parts/controls.js";
import { field, formDialog } from "../parts/dialog.js";

export function plansPage() {
  const list = h(".stack", loading());
  const load = serially(async () => {
    const plans = await call("plans");
    const cards = (source) => plans.filter((plan) => plan.source === source).map((plan) => card(plan, load));
    const none = h("p.muted", "None yet. Under an answer, choose Plan and then Save.");
    redraw(list, h("h2.label", "Saved"), cards("project").length ? h(".cards", cards("project")) : none, h("h2.label", "Built in"), h(".cards", cards("built-in")));
  });
  load();
  return page("Plans", "A plan is the steps behind an answer. Run one again when the documents have changed.", null, list);
}

function card(plan, reload) {
  const { name } = plan;
  const remove = () => formDialog(`Delete “${name}”?`, h("p", "Its file is deleted. The runs that used it stay."), "Delete", async () => (await call("delete_plan", { name }), reload()), "danger");
  return h(
    "section.card",
    h("h3", name),
    plan.error ? callout("error", plan.error) : h("p", plan.description),
    h("p.muted.small", plan.steps.join(" → ")),
    h(
      "footer.row",
      !plan.error && button("Run", () => run(plan), { symbol: "play", "aria-label": `Run ${name}` }),
      plan.file && button("Delete", remove, { look: "quiet", "aria-label": `Delete ${name}` }),
      h("span.facts", plan.uses > 0 && counted(plan.uses, "run")),
    ),
  );
}

/** Only the inputs that the user changes are sent, so the others keep their types. */
function run({ name, inputs, description }) {
  const input = (own, at) => field(own.name, { name: own.name, value: own.default, required: own.is_required, autofocus: at === 0 });
  const isMain = (own) => own.is_required || own.name === "question";
  const others = inputs.filter((own) => !isMain(own));
  const fields = [h("p.muted", description), inputs.filter(isMain).map(input), others.length > 0 && h("details.more", h("summary", "More inputs"), h(".stack", others.map((own) => input(own))))];
  formDialog(`Run “${name}”`, fields, "Run", async (given) => {
    const changed = inputs.filter((own) => given[own.name] !== own.default.replaceAll(/[\r\n]/g, ""));
    const { thread } = await call("run_plan", { name, inputs: Object.fromEntries(changed.map((own) => [own.name, given[own.name]])) });
    await refreshPulse();
    location.hash = `#/c/${thread}`;
  });
}
