// Starts the page, and shows the view that the address names.
import { signIn } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { startPulse } from "./lib/pulse.js";
import { conversationPage } from "./pages/conversation.js";
import { documentsPage } from "./pages/documents.js";
import { homePage } from "./pages/home.js";
import { libraryPage } from "./pages/library.js";
import { plansPage } from "./pages/plans.js";
import { runsPage } from "./pages/runs.js";
import { searchPage } from "./pages/search.js";
import { tablesPage } from "./pages/tables.js";
import { documentPanel } from "./panels/document.js";
import { planPanel } from "./panels/plan.js";
import { showConnection } from "./parts/connection.js";
import { closePanel, startPanel } from "./parts/panel.js";
import { startShortcuts } from "./parts/shortcuts.js";
import { startSidebar } from "./parts/sidebar.js";

const PAGES = new Map([
  ["c", conversationPage],
  ["search", searchPage],
  ["library", libraryPage],
  ["documents", documentsPage],
  ["tables", tablesPage],
  ["plans", plansPage],
  ["runs", runsPage],
]);

const main = document.getElementById("main");
let leaving = new AbortController();

function show() {
  leaving.abort();
  leaving = new AbortController();
  const [name, ...parts] = location.hash.replace(/^#\/?/, "").split("/");
  fill(main, (PAGES.get(name) ?? homePage)(leaving.signal, ...parts));
  (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
}

await signIn();
await startPulse(showConnection);
startSidebar();
startShortcuts();
show();
startPanel({ document: documentPanel, plan: planPanel });

addEventListener("hashchange", async () => {
  await signIn();
  closePanel();
  show();
});
