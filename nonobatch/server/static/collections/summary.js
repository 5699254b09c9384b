// How a run stands. Only the server says whether it passes.

import { confirmed, h, plural } from "../dom.js";
import { positionOf, removeDraft, unsavedRowsOf } from "../drafts.js";
import { href } from "../router.js";
import { number, progressOf, SEGMENTS, segmentsOf, verdictBar } from "../runs.js";
import { sentence } from "../states.js";
import { carryOn, retryButton } from "./actions.js";

export function summary(run, { passed, totals }, refresh) {
  const [tone, title, detail] = run.ended ? outcome(run, passed, totals) : progress(run, totals);
  const soFar = totals.changed ? totals.verdicts : run.counts; // the run's own counts are fresher, but know of no fix
  const counts = run.ended ? segmentsOf(totals.verdicts, totals.flawed) : run.require ? segmentsOf(soFar, null) : soFar;
  const wasStopped = run.ended && !passed && (run.stop || totals.verdicts.cancelled > 0);
  return [
    h("div", { class: `outcome ${tone}` },
      h("h2", { "aria-live": "polite" }, !run.ended && h("i", { class: "spinner" }), title),
      h("p", {}, detail)),
    h("div", { class: "row next" },
      wasStopped && h("button", { "data-key": "carry on", class: "primary", onclick: () => carryOn(run).then(refresh) }, "Carry on"),
      totals.verdicts.timeout > 0 && retryButton(run, null, refresh)),
    verdictBar(counts, run.submitted),
    h("ul", { class: "legend" }, Object.keys(SEGMENTS).filter((verdict) => counts[verdict]).map((verdict) =>
      h("li", { class: verdict }, h("b", {}, number(counts[verdict])), ` ${SEGMENTS[verdict].toLowerCase()}`))),
    run.message && h("p", { class: "note" }, sentence(run.message), " ", run.cluster_run_id && h("a", { href: href("cluster") }, "See the cluster")),
    run.ended && totals.unchecked > 0 && unchecked(run.skipped, totals.unchecked),
    unsavedRowsOf(run.run_id).map((draft) => unsaved(run, draft, refresh)),
  ];
}

function progress(run, totals) {
  if (run.state === "queued") return ["running", "Waiting to start", "It starts as soon as the server has room."];
  if (run.state === "stopping") return ["cancelled", "Stopping", "The verdicts so far are being stored."];
  if (run.fixes) {
    return ["running", "Finding fixes", `Every puzzle has its verdict. ${number(totals.fixable)} of ${plural(totals.flawed, "flaw")} have a fix so far.`];
  }
  return ["running", "Checking", progressOf(run).join(" · ")];
}

function outcome(run, passed, totals) {
  const { puzzles, flawed, changed, unchecked } = totals;
  const changes = changed ? `${plural(changed, "puzzle has", "puzzles have")} been changed here.` : "";
  if (run.stop === "error") return ["failed", "Given up", sentence(`This is not all of the collection: ${run.message}`)];
  if (passed) {
    const title = puzzles === 1 ? "The puzzle passes" : `All ${number(puzzles)} puzzles pass`;
    const detail = changed
      ? `${changes} Your own files are as they were, so download the mended collection.`
      : `${puzzles === 1 ? "It" : "Each"} is proven to have exactly one solution${run.require ? ", within the required grade" : ""}.`;
    const rest = unchecked ? `, but ${plural(unchecked, "file was", "files were")} not checked` : "";
    return [unchecked ? "timeout" : "passed", title + (changed ? " as mended" : "") + rest, detail];
  }
  if (totals.verdicts.cancelled) {
    return ["cancelled", "Cancelled", `${number(totals.verdicts.cancelled)} of ${plural(puzzles, "puzzle")} got no verdict. ${changes}`];
  }
  if (flawed) {
    const fixes = totals.fixable ? `${plural(totals.fixable, "has", "have")} a fix that you can accept.` : "";
    const stopped = run.state === "cancelled" ? "The run was cancelled." : "";
    const subject = puzzles === 1 ? "The puzzle" : `${number(flawed)} of ${number(puzzles)} puzzles`;
    return ["failed", `${subject} ${flawed === 1 ? "does" : "do"} not pass`, `${stopped} ${fixes} ${changes}`];
  }
  if (passed === null) return ["solved", "Solved, but not verified", "This run was started without analysis, so it has no grades."];
  if (totals.unopened) {
    return ["failed", "The collection does not pass", `No puzzle is flawed, but ${plural(totals.unopened, "file")} that could hold one could not be opened.`];
  }
  const cause = totals.unrecognized ? `${plural(totals.unrecognized, "file is", "files are")} not recognised` : "not all of the input was read";
  return ["failed", "The collection does not pass", `No puzzle is flawed, but ${cause}.`];
}

/** So that nobody downloads the collection in the belief that it has this edit. */
function unsaved(run, draft, refresh) {
  const position = positionOf(draft);
  const name = () => h("bdi", {}, draft.puzzle.title || `No. ${number(position + 1)}`);
  async function onclick() {
    if (await confirmed("Discard this edit?", ["The unsaved changes to ", name(), " go for good."], "Discard the edit")) removeDraft(draft);
    refresh();
  }
  return h("div", { class: "note row unsaved", "data-key": draft.key },
    h("span", { class: "spacer" }, "Your edit of ", h("b", {}, name()), " is not saved, so no download has it."),
    h("a", { class: "button", href: href("editor", { run: run.run_id, position }) }, "Open it"), h("button", { onclick }, "Discard it"));
}

const unchecked = (names, count) =>
  h("details", { class: "note unchecked" },
    h("summary", {}, `${plural(count, "other file was", "other files were")} not checked`),
    h("p", {}, "They were not recognised as puzzles, or nonobatch made them. To check a book that it made, drop that file alone."),
    h("ul", {}, names.map((name) => h("li", {}, name)), count > names.length && h("li", {}, `and ${number(count - names.length)} more`)));
