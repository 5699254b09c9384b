// The cluster, live. With `run` and `position` in the address, also that hard puzzle's branches.

import { json } from "../api.js";
import { fill, h } from "../dom.js";
import { poll, update } from "../live.js";
import { href, remember } from "../router.js";
import { empty, failure, loading, sentence, toast } from "../states.js";
import { figures, noteTrend } from "./figures.js";
import { runList, slowest, workerList } from "./lists.js";
import { tree } from "./tree.js";

const PAUSE = 1000; // milliseconds; the server reads Redis as often

export function mount(container, params) {
  const leaving = new AbortController();
  const body = h("div", {}, loading("Reading the cluster"));
  fill(container, h("h1", {}, "Cluster"), body);
  const refresh = poll(load, (error) => update(body, failure(error, refresh)), leaving.signal);
  addEventListener("drop", () => toast("To check files, drop them on Collections."), { signal: leaving.signal });
  const [trend, watched] = [[], new Set()];
  let chosen = params.run && /^\d{1,12}$/.test(params.position) ? { run: params.run, position: Number(params.position) } : null;

  async function choose(puzzle) {
    remember((chosen = puzzle), { push: true });
    await refresh();
    body.querySelector(".branches")?.scrollIntoView({ block: "nearest" });
  }

  async function load(signal) {
    const view = await json("/v1/cluster", { signal });
    if (!view.cluster) return void update(body, noCluster());
    if (view.message) {
      update(body, redisAway(view.message));
      return PAUSE;
    }
    const { runs: served } = await json("/v1/runs", { signal });
    const hard = view.runs
      .flatMap((run) => run.longest.map((puzzle) => ({ ...puzzle, run: run.run_id, runName: run.name ?? run.run_id })))
      .sort((one, other) => other.cpu_seconds - one.cpu_seconds);
    // Until the user chooses, the slowest is shown, and kept while it is listed, so that the tree does not flicker.
    const isListed = (puzzle) => hard.some(({ run, position }) => run === puzzle?.run && position === puzzle.position);
    if (!chosen || (chosen.isDefault && !isListed(chosen))) {
      chosen = hard[0] ? { run: hard[0].run, position: hard[0].position, isDefault: true } : null;
    }
    const isOpen = view.runs.some((run) => run.run_id === chosen?.run && !run.ended);
    const branches = isOpen ? await branchesOf(chosen, signal) : null;
    noteTrend(trend, view);
    update(body,
      !view.workers.length && noWorker(),
      figures(view, trend),
      h("div", { class: "columns", "data-key": "columns" },
        h("div", {}, runList(view.runs, served, watched, refresh), chosen && tree(branches)),
        h("div", {}, slowest(hard, chosen, choose), workerList(view.workers))));
    return PAUSE;
  }

  return () => leaving.abort();
}

/** Null once the puzzle has its verdict. */
const branchesOf = ({ run, position }, signal) =>
  json(`/v1/cluster/runs/${encodeURIComponent(run)}/puzzles/${position}/branches`, { signal }).catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });

const noCluster = () =>
  h("div", { class: "panel" }, empty("This server has no cluster",
    "It solves every puzzle on its own machine. To share the work among several, start Redis, and give its address to the server and to a worker on each machine:",
    h("pre", {}, "nonobatch serve --broker URL\nnonobatch worker --broker URL"),
    h("a", { class: "button", href: href("collections") }, "Check a collection")));

const redisAway = (message) =>
  h("div", { class: "panel", "data-key": "away" }, h("div", { class: "state failure", role: "alert" },
    h("h2", {}, "Redis is away"),
    h("p", {}, sentence(message)),
    h("p", {}, "Runs wait, and carry on when it is back. So does this page.")));

const noWorker = () =>
  h("p", { class: "problem", role: "alert", "data-key": "no worker" },
    h("b", {}, "No worker is alive. "), "Runs wait until one starts: ", h("code", {}, "nonobatch worker"));
