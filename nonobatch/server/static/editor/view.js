// The editor: `#/editor` for a puzzle of one's own, and `#/editor?run=ID&position=N` for a row of a run.
// `session.js` holds the state, and each other module draws one part of it.

import { ask, fill, h } from "../dom.js";
import { OWN_PUZZLE, nameOfRow } from "../drafts.js";
import { asLastVisited } from "../places.js";
import { href, setTitle } from "../router.js";
import { failure, loading, sentence, toast } from "../states.js";
import { autosave, loadDraft } from "./autosave.js";
import { startChecking } from "./checker.js";
import { cluesPanel } from "./clues.js";
import { detailsPanel, noPictureNote, textInput } from "./details.js";
import { newPuzzle, openFile, saveAs } from "./files.js";
import { fromPicture, fromScan } from "./images.js";
import { blankDesign } from "./model.js";
import { openRow, saveRow } from "./row.js";
import { Session, whenChanged } from "./session.js";
import { solvingPanel } from "./solving.js";
import { surface } from "./surface.js";
import { paletteBar, toolbar } from "./toolbar.js";
import { verdictPanel } from "./verdict.js";

const DRAWING = /^image\/(png|jpeg|webp)/; // when dropped; Open reads any other image as a puzzle's grid

export function mount(container, { run, position = "0" }) {
  const leaving = new AbortController();
  const { signal } = leaving;
  const row = run && { run, position };
  const draftName = row ? nameOfRow(run, position) : OWN_PUZZLE;

  async function open() {
    fill(container, loading("Opening the puzzle"));
    try {
      const draft = loadDraft(draftName);
      const session = row ? await openRow(row, draft, signal) : draft ? Session.ofDraft(draft) : new Session(blankDesign());
      if (signal.aborted) return;
      const otherDrafts = autosave(session, draftName, { draft, keepSaved: !row, signal });
      layOut(container, session, row, otherDrafts, signal);
    } catch (error) {
      fill(container, failure(error, open));
    }
  }

  open();
  return () => leaving.abort();
}

function layOut(container, session, row, otherDrafts, signal) {
  const checkAgain = startChecking(session, signal);
  // For when a file holds the design. A row of a run counts as saved only once the collection has it.
  const onInFile = (saved) => row || session.set({ saved });
  fill(container,
    heading(session, row, signal, onInFile),
    otherDrafts,
    h("div", { class: "workspace" },
      h("section", { class: "panel easel", "aria-label": "Puzzle" }, toolbar(session), surface(session, signal), paletteBar(session)),
      // The clues come first, so that a verdict that grows does not move the field in use.
      h("aside", {}, cluesPanel(session), verdictPanel(session, checkAgain), noPictureNote(session), solvingPanel(session, signal), detailsPanel(session))));
  session.listen(whenChanged(() => [session.design.title], () => setTitle(session.design.title || "Editor")));

  addEventListener("keydown", (event) => {
    const action = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key?.toLowerCase()];
    if (!action || !(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    session[action]();
  }, { signal });
  addEventListener("drop", ({ dataTransfer: { files, items } }) => {
    if (!files.length || document.querySelector("dialog[open]")) return;
    if (files.length > 1 || [...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      toast(new Error("The editor opens one file at a time. To check many, drop them on Collections."));
    } else if (DRAWING.test(files[0].type)) fromPicture(session, files[0], signal);
    else openSomehow(session, files[0], signal, onInFile).catch(toast);
  }, { signal });
}

/** Where a file could be read in several ways, the user chooses one. */
async function openSomehow(session, file, signal, onInFile) {
  const open = (reading) => openFile(session, file, signal, onInFile, reading);
  try {
    await open();
  } catch (error) {
    const format = error.message.match(/ format=(\w+)/)?.[1]; // the one that the server suggests
    const ways = {
      not_pixel_art: {
        "Each pixel is a cell": () => open({ format }),
        "From scan": () => fromScan(session, file, signal),
        "From picture": () => fromPicture(session, file, signal),
      },
      swapped_sizes: { ...(format && { "Swap the sizes": () => open({ format }) }), "Columns come first": () => open({ columns_first: true }) },
    }[error.code];
    if (!ways) throw error;
    const problem = sentence(error.message.replace(/(: swap them|; ).*/, ""));
    await ways[await ask("How should this be read?", problem, Object.keys(ways).map((way) => h("button", { value: way }, way)))]?.();
  }
}

function heading(session, row, signal, onInFile) {
  function fileButton(label, accept, use) {
    const input = h("input", { type: "file", accept, class: "visually-hidden" });
    input.addEventListener("change", async () => {
      const [file] = input.files;
      input.value = ""; // so that the same file can be chosen again
      if (file) await Promise.resolve(use(session, file, signal, onInFile)).catch(toast);
    });
    return h("label", { class: "button" }, input, label);
  }

  async function saveToCollection({ currentTarget: button }) {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    await saveRow(session, row, signal).catch(toast);
    button.ariaDisabled = null;
  }

  const unsaved = h("span", { class: "badge", title: "This browser keeps it until you save it" }, "Unsaved");
  session.listen(whenChanged(() => [session.design === session.saved], () => (unsaved.hidden = session.design === session.saved)));
  return h("div", { class: "heading" },
    h("h1", { class: "visually-hidden" }, "Editor"),
    h("div", { class: "name" },
      row && h("a", { href: asLastVisited(href("collections", { run: row.run })) }, "← Collection"),
      textInput(session, "title", { class: "title", placeholder: "Untitled puzzle", "aria-label": "Title" }),
      unsaved),
    h("div", { class: "files" },
      h("button", { onclick: () => newPuzzle(session, signal) }, "New"),
      fileButton("Open", null, openSomehow),
      fileButton("From picture", "image/*", fromPicture),
      fileButton("From scan", "image/*", fromScan),
      h("button", { class: !row && "primary", onclick: () => saveAs(session, signal, onInFile).catch(toast) }, "Save as"),
      row && h("button", { class: "primary", onclick: saveToCollection }, "Save to collection")));
}
