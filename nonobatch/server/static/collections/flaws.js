// A card for each flaw, with its pictures and its fix. One that has been mended keeps its place.

import { json } from "../api.js";
import { confirmed, h, plural } from "../dom.js";
import { update } from "../live.js";
import { href } from "../router.js";
import { capital, number } from "../runs.js";
import { badge, sentence, toast } from "../states.js";
import { retryButton } from "./actions.js";
import { pager } from "./pager.js";
import { figuresOf } from "./pictures.js";
import { plain, searchOf, sizeOf, verdictBadge } from "./words.js";

const CARDS = 5;
const STEPS_SHOWN = 6;

export function flawList(context) {
  const [heading, list] = [h("div", { class: "row heading" }), h("div", { class: "cards" })];
  const filter = h("div");
  const element = h("section", { class: "flaws", hidden: true }, heading, filter, list);
  const { params } = context;
  const chosenCard = () => (/^\d{1,12}$/.test(params.card) ? params.card : null);
  const pages = pager(context, { parameter: "flaws", size: CARDS, label: "Pages of flaws", top: element });
  element.append(pages.element);
  let cards = new Map(); // by their contents as JSON, so that only a card that has changed is drawn again
  let [totals, accepting] = [null, null];
  context.signal.addEventListener("abort", () => cards.forEach((card) => card.destroy()));

  function show(run, page) {
    totals = page.totals;
    element.hidden = !page.matching && !totals.flawed;
    showHeading();
    showFilter(page.matching);
    pages.show(page.matching);
    const old = cards;
    cards = new Map(page.puzzles.map((listed) => {
      const key = JSON.stringify([listed, run.ended]);
      return [key, old.get(key) ?? cardOf(listed, run, context)];
    }));
    const focused = document.activeElement.closest(".card")?.dataset.position;
    for (const [key, card] of old) if (!cards.has(key)) card.destroy();
    [...cards.values()].forEach((card, index) => {
      if (list.children[index] !== card.element) list.insertBefore(card.element, list.children[index] ?? null);
    });
    if (focused && !list.contains(document.activeElement)) {
      list.querySelector(`[data-position="${focused}"]`)?.focus({ preventScroll: true });
    }
  }

  function showFilter(matching) {
    const words = chosenCard() ? "Only the puzzle that you chose is shown."
      : searchOf(params) && [`${plural(matching, "flaw matches", "flaws match")} “`, h("bdi", {}, searchOf(params)), "”."];
    const showAll = () => context.go({ card: null, name: null, flaws: null });
    update(filter, words && h("p", { class: "note row" },
      h("span", { class: "spacer" }, words), h("button", { "data-key": "all", onclick: showAll }, "Show every flaw")));
  }

  async function showCard(position) {
    await context.go({ card: position, flaws: null });
    element.scrollIntoView();
    list.firstChild?.focus({ preventScroll: true });
  }

  function showHeading() {
    const { fixable, accepted, flawed } = totals;
    update(heading,
      h("h2", { tabindex: -1 }, "Flaws"),
      h("span", { class: "quiet spacer" }, flawed ? `${number(flawed)} to mend` : "All mended"),
      accepting
        ? [h("i", { class: "spinner" }), h("span", { role: "status" }, `${number(accepting.done)} accepted…`),
           h("button", { "data-key": "stop", onclick: () => (accepting.isStopped = true) }, "Stop")]
        : [accepted > 0 && h("button", { "data-key": "undo", onclick: undoAll }, "Undo all fixes"),
           fixable > 0 && h("button", { "data-key": "accept", class: "primary", onclick: acceptAll },
             fixable === 1 ? "Accept 1 fix" : `Accept all ${number(fixable)} fixes`)]);
  }

  async function acceptAll() {
    accepting = { done: 0, left: 0, isStopped: false };
    heading.firstChild.focus({ preventScroll: true });
    try {
      for (let start = 0; start !== null && !accepting.isStopped && !context.signal.aborted; ) {
        showHeading();
        const round = await json(`${context.path}/fixes`, { method: "POST", query: { start } });
        accepting.done += round.accepted;
        [accepting.left, start] = [round.left, round.next];
      }
      const done = `${plural(accepting.done, "fix was", "fixes were")} accepted`;
      toast(accepting.left ? new Error(`Stopped with ${number(accepting.left)} left. ${done}`) : done);
    } catch (error) {
      toast(error);
    }
    accepting = null;
    showHeading();
    context.refresh();
  }

  async function undoAll() {
    const consequence = `${plural(totals.accepted, "puzzle goes", "puzzles go")} back to before the fix. Edits stay.`;
    if (!(await confirmed("Undo all fixes?", consequence, "Undo them"))) return;
    heading.firstChild.focus({ preventScroll: true });
    const tell = ({ undone }) => toast(`${plural(undone, "fix was", "fixes were")} undone`);
    await json(`${context.path}/fixes`, { method: "DELETE" }).then(tell, toast);
    context.refresh();
  }

  const query = () => ({ ever_flawed: true, position: chosenCard(), find: searchOf(params), sort: "position", ...pages.query() });
  return { element, show, showCard, query };
}

/** A button that acts on the version that is shown, and on no later one. */
export function changeButton(listed, action, context, attributes, label) {
  async function onclick({ currentTarget: button }) {
    if (button.ariaDisabled) return;
    const consequence = ["The last edit of ", h("bdi", {}, listed.name), " goes for good."];
    if (action === "undo" && listed.change === "edit" && !(await confirmed("Undo this edit?", consequence, "Undo it"))) return;
    button.ariaDisabled = "true";
    const query = { version: listed.version };
    await json(`${context.path}/puzzles/${listed.position}/${action}`, { method: "POST", query }).catch(toast);
    await context.refresh();
    button.ariaDisabled = null;
  }
  return h("button", { "data-key": `${action} ${listed.version}`, onclick, ...attributes }, label);
}

function cardOf(listed, run, context) {
  const { position, fix, flawed, change } = listed;
  const [figures, destroyFigures] = figuresOf(listed);
  if (listed.printed) figures.push(asPrinted(`${context.path}/puzzles/${position}/printed`, context.signal));
  const element = h("article", { class: `panel card ${flawed ? "" : "mended"}`, tabindex: -1, "data-position": position, "aria-label": listed.name },
    h("div", { class: "words" },
      h("div", { class: "row" }, h("h3", {}, listed.name), flawed ? verdictBadge(listed) : badge("passed", "Mended")),
      h("p", { class: "quiet" }, `No. ${number(position + 1)}`, listed.width && ` · ${sizeOf(listed)}`, h("small", {}, h("bdi", {}, listed.source))),
      change && h("div", { class: flawed ? "note" : "fix" },
        h("b", {}, change === "fix" ? "Fix accepted" : "Edited"), change === "fix" && steps(listed.change_message)),
      listed.message && h("p", {}, sentence(capital(plain(listed.message)))),
      fix && h("div", { class: fix.can_accept ? "offer" : "note" },
        h("b", {}, fix.can_accept ? "Suggested fix" : "No fix to accept"), steps(fix.message), fix.can_accept && h("small", {}, assurance(fix, run), otherWays(fix))),
      flawed && !fix && h("p", { class: "quiet" }, withoutFix(listed, run)),
      listed.warnings.map((warning) => h("p", { class: "note" }, sentence(warning))),
      h("div", { class: "row buttons" },
        fix?.can_accept && changeButton(listed, "accept", context, { class: "primary" }, "Accept this fix"),
        change && changeButton(listed, "undo", context, {}, change === "fix" ? "Undo the fix" : "Undo the edit"),
        listed.retryable && retryButton(run, listed, context.refresh),
        h("a", { class: "button", href: href("editor", { run: run.run_id, position }) }, "Open in the editor"))),
    figures.length > 0 && h("div", { class: "figures" }, figures));
  return {
    element,
    destroy() {
      destroyFigures();
      element.remove();
    },
  };
}

/** The part of the page that the puzzle was read from. The card is of use without it, so a failure is not shown. */
function asPrinted(path, signal) {
  const figure = h("figure", { class: "printed", hidden: true });
  json(path, { signal }).then(({ image }) => {
    figure.hidden = !image;
    if (image) figure.append(h("figcaption", {}, "As printed"), h("img", { src: image, alt: "The puzzle on its page" }));
  }, () => {});
  return figure;
}

function steps(message) {
  const items = plain(message).split("; ").map((step) => h("li", {}, capital(step)));
  if (items.length <= STEPS_SHOWN + 1) return h("ul", {}, items);
  const rest = items.splice(STEPS_SHOWN);
  return [h("ul", {}, items), h("details", {}, h("summary", {}, `${number(rest.length)} more changes`), h("ul", {}, rest))];
}

function assurance({ unique, proven_smallest: isSmallest }, run) {
  if (unique === false) return "That leaves several solutions, so a second fix follows.";
  if (unique === null) return "That gives a solution, which is not yet proven to be the only one.";
  return `That leaves exactly one solution${run.require ? ", within the grade" : ""}.${isSmallest ? " No fix of this kind is smaller." : ""}`;
}

function otherWays({ kind, cells }) {
  if (!cells.length || kind === "pixels") return "";
  return ` The editor can ${kind === "lines" ? "rewrite only the clues, or " : ""}change the picture instead of giving cells away.`;
}

function withoutFix({ verdict }, run) {
  if (verdict === "invalid") return "Correct the file and check it again, or enter the puzzle in the editor.";
  if (!["unique", "multiple", "unsolvable"].includes(verdict)) return "It has no final verdict, so no fix was sought.";
  if (!run.settings.analyze) return "This run was started without analysis, so no fix was sought.";
  return run.ended ? "No fix was found in time." : "Its fix is sought once every puzzle has a verdict.";
}
