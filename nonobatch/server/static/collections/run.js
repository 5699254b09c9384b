// One run: how it stands, its flaws, and the table of all its puzzles.

import { json } from "../api.js";
import { fill, h } from "../dom.js";
import { poll, update } from "../live.js";
import { href, navigate, remember, setTitle } from "../router.js";
import { dateAndTime, pathOf } from "../runs.js";
import { empty, failure, loading, sentence, toast } from "../states.js";
import { cancelRun, deleteRun, titleOf } from "./actions.js";
import { downloads } from "./downloads.js";
import { flawList } from "./flaws.js";
import { summary } from "./summary.js";
import { puzzleTable } from "./table.js";
import { offerNewRun } from "./upload.js";
import { REQUIREMENTS } from "./words.js";

// A run that has ended is still watched, since another tab or another person may change its puzzles.
const PAUSE = { running: 700, ended: 2000 }; // milliseconds

export function showRun(container, address, signal) {
  const path = pathOf(address.run);
  /** What the parts of the view share. `go` changes the address and shows what it then names. */
  const context = {
    path,
    params: { ...address },
    signal,
    refresh: poll(load, fail, signal),
    go(changes, { push = true } = {}) {
      remember(Object.assign(context.params, changes), { push });
      return context.refresh();
    },
  };
  const [header, standing] = [h("header"), h("div")];
  const problem = h("p", { class: "problem", role: "alert", hidden: true });
  const [saving, flaws] = [downloads(context), flawList(context)];
  const table = puzzleTable(context, flaws.showCard);
  const whole = h("div", {}, header, problem, h("section", { class: "panel" }, standing, saving.element), flaws.element, table.element);
  const shown = new Map(); // for each list, what the page that it shows depends on
  let latest = null; // the run's status
  fill(container, loading("Reading the run"));
  addEventListener("drop", ({ dataTransfer }) => {
    if (latest && dataTransfer.files.length) offerNewRun(dataTransfer, latest, signal).catch(toast);
  }, { signal });

  async function load(signal) {
    // The status comes first: if it says that the run has ended, the rows that follow are all of them.
    const run = (latest = await json(path, { signal }));
    const pageOf = (query) => json(`${path}/puzzles`, { query, signal });
    const counts = await pageOf({ limit: 0 });
    const keyOf = (list, { revision, totals }) => JSON.stringify([list.query(), revision, totals]);
    if (!run.ended) shown.clear();
    const stale = [flaws, table].filter((list) => shown.get(list) !== keyOf(list, counts));
    const pages = await Promise.all(stale.map((list) => pageOf(list.query())));
    signal.throwIfAborted();
    if (!whole.isConnected) fill(container, whole);
    const tableTop = table.element.getBoundingClientRect().top;
    problem.hidden = true;
    setTitle(titleOf(run));
    update(header, heading(run));
    update(standing, summary(run, counts, context.refresh));
    saving.show(run, counts.totals);
    stale.forEach((list, at) => {
      if (run.ended) shown.set(list, keyOf(list, pages[at]));
      list.show(run, pages[at]);
    });
    // The flaws above the table come and go as the user types in Find.
    if (table.element.contains(document.activeElement)) scrollBy(0, table.element.getBoundingClientRect().top - tableTop);
    return run.ended ? PAUSE.ended : PAUSE.running;
  }

  function fail(error) {
    if (error.status === 404) {
      fill(container, empty("There is no such run", "It may have been deleted.", h("a", { class: "button", href: href("collections") }, "See all runs")));
    } else if (!whole.isConnected || error.status === 410) {
      fill(container, failure(error, context.refresh));
    } else if (!error.isAway) {
      fill(problem, `This may be out of date. ${sentence(error.message)}`).hidden = false;
    }
  }

  const heading = (run) => [
    h("div", {},
      h("a", { href: href("collections") }, "← All collections"),
      h("h1", {}, titleOf(run)),
      h("p", { class: "quiet" }, `${dateAndTime(run.created)} · Required:\u00a0${REQUIREMENTS[run.require ?? ""].label.toLowerCase()}`)),
    h("div", { class: "row" },
      !run.ended && !run.stop && h("button", { "data-key": "cancel", onclick: () => cancelRun(run).then(context.refresh) }, "Cancel"),
      h("button", { "data-key": "delete", class: "danger", onclick: async () => (await deleteRun(run)) && navigate("collections") }, "Delete")),
  ];
}
