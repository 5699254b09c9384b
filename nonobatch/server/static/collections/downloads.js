// The mended collection, the book, the report and the results.

import { download } from "../api.js";
import { dialog, field, fill, h, plural, select } from "../dom.js";
import { sentence, toast } from "../states.js";
import { titleOf } from "./actions.js";

const MOST_IN_A_BOOK = 5000;

export function downloads({ path }) {
  let stem = "";
  let passing = 0;
  const bookNotes = h("div");
  const mended = button("Mended collection", "A zip, with your fixes and edits", () => download(`${path}/mended`, `${stem}-mended.zip`));
  const book = button("Book", "A PDF of the puzzles that pass", makeBook);
  const report = button("Report", "A web page on every puzzle", () => download(`${path}/report`, `${stem}-report.html`));
  const results = button("Results", "A CSV table, a row a puzzle", () => download(`${path}/results`, `${stem}-results.csv`, { query: { to: "csv", current: true } }));

  async function makeBook() {
    const query = await askAboutBook(stem, passing);
    if (!query) return;
    const made = JSON.parse((await download(`${path}/book`, `${stem}.pdf`, { query })).headers.get("Nonobatch-Book"));
    toast(`The book has ${plural(made.puzzles, "puzzle")} on ${plural(made.pages, "page")}`);
    fill(bookNotes, notesOn(made));
  }

  return {
    element: h("div", {}, h("div", { class: "downloads", role: "group", "aria-label": "Downloads" }, mended, book, report, results), bookNotes),
    show(run, totals) {
      stem = titleOf(run).replace(/\.\w{1,7}$/, "");
      passing = totals.puzzles - totals.flawed;
      mended.disabled = !run.ended;
      book.disabled = !run.ended || !passing;
      report.disabled = results.disabled = !totals.puzzles;
    },
  };
}

function notesOn({ warnings, omissions, left_out: leftOut }) {
  const note = (title, items) =>
    items.length > 0 && h("details", { class: "note book-notes", open: true }, h("summary", {}, title), h("ul", {}, items.map((item) => h("li", {}, item))));
  const more = leftOut > omissions.length ? [`And ${leftOut - omissions.length} more.`] : [];
  return [
    note("Check these in the book", warnings.map(sentence)),
    note(`The book leaves out ${plural(leftOut, "puzzle")}`, [...omissions.map(sentence), ...more]),
  ];
}

function button(label, advice, save) {
  const element = h("button", { onclick }, h("i", { "aria-hidden": true }), h("span", {}, h("b", {}, label), " ", h("small", {}, advice)));
  async function onclick() {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    element.firstChild.className = "spinner";
    await save().catch(toast);
    element.ariaBusy = null;
    element.firstChild.className = "";
  }
  return element;
}

/** Resolves to the book's parameters, or null. */
function askAboutBook(name, passing) {
  const most = Math.min(passing, MOST_IN_A_BOOK);
  const title = h("input", { value: name, required: true, maxlength: 200 });
  const count = h("input", { type: "number", min: 1, max: most, placeholder: "All", value: passing > most && 100, required: passing > most });
  const paper = select({ a4: "A4", a5: "A5", letter: "US Letter", "6x9": "6 by 9 inches" });
  const box = dialog("Make a book",
    h("p", { class: "quiet" }, "It runs from easy to hard, with the answers at the back. Flawed and repeated puzzles are left out."),
    h("form", { method: "dialog", class: "book-form" },
      field("Title", title), field("How many puzzles", count), field("Paper", paper),
      h("div", { class: "actions" },
        h("button", { type: "button", onclick: () => box.close() }, "Go back"),
        h("button", { class: "primary", value: "make" }, "Make the book"))));
  const chosen = () => ({ title: title.value, count: count.value || null, paper: paper.value });
  return new Promise((resolve) => box.addEventListener("close", () => resolve(box.returnValue === "make" ? chosen() : null)));
}
