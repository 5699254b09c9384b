// The cluster's runs, its slowest puzzles and its workers.

import { json } from "../api.js";
import { h, plural } from "../dom.js";
import { href } from "../router.js";
import { capital, confirmCancel, duration, number, pathOf, progressOf, segmentsOf, verdictBar } from "../runs.js";
import { badge, toast } from "../states.js";

const MOST_ENDED = 3; // of the server's own runs, and as many others
const MOST_SLOW = 8;

const section = (title, items, ifNone, ...more) =>
  h("section", { class: "panel", "data-key": title },
    h("h2", {}, title),
    items.length ? h("ul", {}, items) : h("p", { class: "quiet" }, ifNone),
    more);

const keyOf = (run) => run.served_as ?? run.run_id;

/**
 * The server's own runs leave Redis when they end, so those come from `served`. `watched` gathers the runs that were
 * listed while they went on. Each stays listed when it ends, however many newer ones have ended.
 */
export function runList(inRedis, served, watched, refresh) {
  async function cancel(run) {
    if (!(await confirmCancel(run.name ?? run.run_id))) return;
    const path = run.served_as ? pathOf(run.served_as) : `/v1/cluster/runs/${encodeURIComponent(run.run_id)}`;
    await json(`${path}/cancel`, { method: "POST" }).catch(toast);
    refresh();
  }
  function item(run) {
    const name = run.name ?? keyOf(run);
    return h("li", { "data-key": keyOf(run) },
      h("div", { class: "row" },
        h("b", { class: "name" }, run.served_as ? h("a", { href: href("collections", { run: run.served_as }) }, name) : name),
        badge(run.state, run.state === "incomplete" && run.submitting ? "Being submitted" : capital(run.state)),
        h("span", { class: "spacer" }),
        !run.ended && !["stopping", "unreadable"].includes(run.state)
          && h("button", { "data-key": name, "aria-label": `Cancel ${name}`, onclick: () => cancel(run) }, "Cancel")),
      verdictBar(segmentsOf(run.counts, null), run.submitted),
      h("small", {}, progressOf(run).join(" · ")),
      run.message && h("p", { class: "note" }, run.message));
  }
  const own = served.filter(({ run_id: id }) => !inRedis.some((run) => run.served_as === id)).map((run) => ({ ...run, served_as: run.run_id }));
  const live = [...inRedis, ...own].filter((run) => !run.ended);
  for (const run of live) watched.add(keyOf(run));
  const lastEnded = (runs) => runs.filter((run) => run.ended).reverse().filter((run, at) => at < MOST_ENDED || watched.has(keyOf(run)));
  const listed = [...live, ...lastEnded(inRedis), ...lastEnded(own)];
  const older = inRedis.length + own.length - listed.length;
  return section("Runs", listed.map(item), "The cluster has nothing to do.",
    older > 0 && h("p", { class: "quiet" }, `${plural(older, "older run is", "older runs are")} not listed.`));
}

export function slowest(puzzles, chosen, choose) {
  const item = ({ run, position, ...puzzle }) =>
    h("li", { "data-key": `${run} ${position}` },
      h("button", { class: "slow", "aria-pressed": run === chosen?.run && position === chosen.position, onclick: () => choose({ run, position }) },
        h("span", {}, h("b", { class: "name" }, puzzle.name), h("small", {}, `No. ${number(position + 1)} of `, h("bdi", {}, puzzle.runName))),
        h("span", { class: "cost" }, duration(puzzle.cpu_seconds), h("small", {}, plural(puzzle.open_branches, "open branch", "open branches")))));
  return section("Slowest puzzles", puzzles.slice(0, MOST_SLOW).map(item), "No puzzle is taking long.");
}

export function workerList(workers) {
  const item = (worker) =>
    h("li", { "data-key": worker.name },
      h("div", { class: "row" },
        h("b", { class: "name spacer" }, worker.name),
        h("span", {}, `${number(worker.busy)} of ${number(worker.processes)} busy`)),
      h("div", { class: "load" }, h("i", { style: { width: `${(100 * worker.busy) / (worker.processes || 1)}%` } })),
      h("small", {}, `Version ${worker.version}`, worker.missing_engines.length > 0 && ` · lacks ${worker.missing_engines.join(", ")}`));
  return section("Workers", workers.map(item), "None is alive.");
}
