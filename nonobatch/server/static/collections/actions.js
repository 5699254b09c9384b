// Cancelling, retrying and deleting a run. Each resolves to whether it was done.

import { json } from "../api.js";
import { ask, confirmed, field, h, select } from "../dom.js";
import { removeDraftsOfRun } from "../drafts.js";
import { confirmCancel, pathOf } from "../runs.js";
import { toast } from "../states.js";

const LONGER = { 60: "1 minute", 600: "10 minutes", 3600: "1 hour", 86400: "1 day" }; // by their seconds

export const titleOf = (run) => run.name || run.run_id;

export const cancelRun = async (run) => (await confirmCancel(titleOf(run))) && send(`${pathOf(run.run_id)}/cancel`, "POST");

export const carryOn = (run) => send(`${pathOf(run.run_id)}/retry`, "POST");

/** Of one listed puzzle, or else of all that ran out of time. */
async function tryForLonger(run, listed) {
  const { timeout, analysis_timeout: analysis } = run.settings;
  const tried = !listed || listed.verdict === "timeout" ? timeout : Math.min(timeout, analysis);
  const limit = select(LONGER, { value: Object.keys(LONGER).find((seconds) => seconds > tried) ?? 86400 });
  const text = ["What is known is kept, and you can cancel at any time.", field("Give up on a puzzle after", limit)];
  if (!(await ask("Try for longer?", text, h("button", { class: "primary", value: "yes" }, "Try again")))) return false;
  const query = { position: listed?.position, timeout: Math.max(timeout, limit.value), analysis_timeout: limit.value };
  return send(`${pathOf(run.run_id)}/retry`, "POST", query);
}

/** Nothing while the run goes on, since only one that has ended can be retried. */
export const retryButton = (run, listed, refresh) =>
  run.ended && h("button", { "data-key": "retry", onclick: () => tryForLonger(run, listed).then(refresh) }, "Try for longer");

export async function deleteRun(run) {
  const consequence = [h("bdi", {}, titleOf(run)), " goes for good, with its results, its edits and its accepted fixes."];
  const isDone = (await confirmed("Delete this run?", consequence, "Delete the run")) && (await send(pathOf(run.run_id), "DELETE"));
  if (isDone) removeDraftsOfRun(run.run_id);
  return isDone;
}

const send = (path, method, query) => json(path, { method, query }).then(() => true, toast);
