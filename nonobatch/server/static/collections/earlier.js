// The server's runs, newest first.

import { json } from "../api.js";
import { h, plural } from "../dom.js";
import { poll, update } from "../live.js";
import { href } from "../router.js";
import { capital, dateAndTime, progressOf, segmentsOf, verdictBar } from "../runs.js";
import { badge, failure, loading, sentence } from "../states.js";
import { cancelRun, deleteRun, titleOf } from "./actions.js";

const PAUSE = { busy: 1000, idle: 5000 }; // milliseconds
const AT_A_TIME = 20;

export function earlierRuns(signal) {
  const list = h("div", { class: "panel" }, loading("Reading the runs"));
  let most = AT_A_TIME;
  const refresh = poll(load, (error) => update(list, failure(error, refresh)), signal);

  async function load(signal) {
    const { runs, message } = await json("/v1/runs", { signal });
    update(list,
      message && h("p", { class: "note" }, `Runs wait until Redis is back. ${sentence(message)}`),
      runs.length
        ? h("ul", { class: "runs" }, runs.toReversed().slice(0, most).map(item))
        : h("p", { class: "quiet nothing" }, "No runs yet. Each collection that you check is kept here."),
      runs.length > most && h("button", { "data-key": "more", onclick: showMore }, "Show older runs"));
    return runs.every((run) => run.ended) && !message ? PAUSE.idle : PAUSE.busy;
  }

  function showMore() {
    most += AT_A_TIME;
    refresh();
  }

  function item(run) {
    const button = (label, action) =>
      h("button", { "data-key": label, "aria-label": `${label} ${titleOf(run)}`, onclick: () => action(run).then(refresh) }, label);
    return h("li", { "data-key": run.run_id },
      h("div", { class: "name" }, h("a", { href: href("collections", { run: run.run_id }) }, titleOf(run)), h("small", {}, dateAndTime(run.created))),
      h("div", { class: "amount" },
        verdictBar(run.require ? segmentsOf(run.counts, run.flawed) : run.counts, run.submitted),
        h("small", {}, progressOf(run)[0])),
      h("div", {}, outcome(run)),
      h("div", { class: "row" }, !run.ended && !run.stop && button("Cancel", cancelRun), button("Delete", deleteRun)));
  }

  return h("section", {}, h("h2", {}, "Earlier runs"), list);
}

function outcome(run) {
  if (run.state !== "finished" || run.passed === null) return badge(run.state, capital(run.state));
  if (!run.passed) return badge("failed", "Does not pass");
  return run.unchecked ? badge("timeout", `Passes; ${plural(run.unchecked, "file")} unchecked`) : badge("passed", "Passes");
}
