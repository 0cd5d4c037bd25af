// The first view. Until Strut has a folder and a model, it leads through getting them.
import { fill, h, redraw } from "../lib/dom.js";
import { counted, lastName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { onLibrary, onStatus } from "../lib/store.js";
import { composer } from "../parts/composer.js";
import { button } from "../parts/controls.js";
import { addFolder, addFolderButton, addingProgress } from "../parts/folders.js";
import { modelSetup } from "../parts/model.js";

const MOST_NAMED = 4;
const EXAMPLES = ["How many documents are there?", "What are these documents about?"];

export function homePage(signal) {
  document.title = "Strut";
  const box = composer("", signal);
  const [title, about, folders, folderTools, examples] = [h("h1"), h("p.lead"), h("p.muted"), h(".row"), h(".row.examples")];
  const folderStep = step(1, "Add your documents", folders, addingProgress(signal), folderTools);
  const modelStep = step(2, "Get a model", modelSetup(signal));
  const steps = h("ol.setup", { hidden: true }, folderStep, modelStep, step(3, "Ask"));
  let status;
  let corpora;

  function draw() {
    if (!status || !corpora) return;
    // Once they have been shown, the steps stay, so that the user sees each one done.
    steps.hidden &&= corpora.length > 0 && status.model.ready;
    const documents = corpora.reduce((sum, corpus) => sum + corpus.documents, 0);
    const isRead = documents > 0 || corpora.some(({ passages }) => passages != null);
    folderStep.classList.toggle("done", isRead);
    modelStep.classList.toggle("done", status.model.ready);
    const names = corpora.length > MOST_NAMED ? counted(corpora.length, "folder") : new Intl.ListFormat("en-GB").format(corpora.map(({ name }) => name));
    // A large table is read without becoming documents.
    const held = documents ? `${counted(documents, "document")} in ${names}` : `${isRead ? "Tables in" : "Reading"} ${names}`;
    fill(title, steps.hidden ? "What would you like to know?" : "Welcome to Strut");
    fill(about, steps.hidden ? h("a", { href: "#/library" }, held) : "Ask your own documents, tables and code. Every answer opens its sources beside it.");
    fill(folders, corpora.length ? `${held}.` : "PDFs, Word, slides, spreadsheets, mail, notes and code. They stay where they are.");
    const useThis = status.is_project && !corpora.length && button(`Use “${lastName(status.workspace)}”`, () => addFolder(status.workspace), { symbol: "folder" });
    redraw(folderTools, addFolderButton(corpora.length ? "" : "primary"), useThis);
    const example = (text) => button(text, () => (box.add(text), box.submit()), { look: "pill" });
    redraw(examples, documents > 0 && EXAMPLES.slice(0, status.model.spec === "none" ? 1 : undefined).map(example));
  }

  onStatus((latest) => ((status = latest), draw()), signal);
  onLibrary((library) => ((corpora = library.corpora), draw()), signal);
  return h(".scroll", h(".home", h("header", title, about), steps, box.element, examples));
}

const step = (number, title, ...content) => h("li", h("span.count", h("span", number), icon("check")), h(".stack", h("h2", title), content));
