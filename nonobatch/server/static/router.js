// The address bar holds the view, as `#/editor?run=ID&position=3`, so that Back and reload work.
//
// A view is `NAME/view.js`. Its `mount(container, params)` gets an empty element of the class NAME and the
// query as an object of strings. It returns a clean-up, or a promise of one. Any change of the address, but
// by `remember`, cleans up and mounts afresh.
//
//   href(view, params)        an address, for a link; empty params are left out
//   navigate(view, params)    goes there
//   remember(params, {push})  rewrites this view's query without mounting it again; `push` adds to the history
//   setTitle(text)            names the tab

import { h } from "./dom.js";
import { notePlace, restorePlace } from "./places.js";
import { failure } from "./states.js";

const VIEWS = { collections: "Collections", cluster: "Cluster", editor: "Editor" };
const HOME = "collections";

let visit = { isOver: false, cleanUp: null };

export function href(view, params = {}) {
  const given = Object.entries(params).filter(([, value]) => (value ?? "") !== "");
  return `#/${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export function navigate(view, params) {
  location.hash = href(view, params);
}

export function remember(params, { push = false } = {}) {
  notePlace();
  history[push ? "pushState" : "replaceState"](null, "", href(address().view, params));
  notePlace();
}

export function setTitle(text) {
  document.title = `${text} · nonobatch`;
}

export function startRouter() {
  addEventListener("hashchange", () => show({ takeFocus: true }));
  show({ takeFocus: false });
}

function address() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { view: view || HOME, params: Object.fromEntries(new URLSearchParams(query)) };
}

async function show({ takeFocus }) {
  visit.isOver = true;
  visit.cleanUp?.();
  const thisVisit = (visit = { isOver: false, cleanUp: null });
  const { view, params } = address();
  const isKnown = Object.hasOwn(VIEWS, view);
  const container = h("div", { class: isKnown && view });
  const main = document.getElementById("view");
  main.replaceChildren(container);
  restorePlace(container);
  if (takeFocus) main.focus({ preventScroll: true });
  for (const link of document.querySelectorAll("#masthead nav a")) {
    link.ariaCurrent = link.hash === href(view) ? "page" : null;
  }
  setTitle(isKnown ? VIEWS[view] : "Not found");
  try {
    if (!isKnown) throw new Error("There is no such view. Choose one above.");
    const { mount } = await modules[view];
    if (thisVisit.isOver) return;
    thisVisit.cleanUp = await mount(container, params);
    if (thisVisit.isOver) thisVisit.cleanUp?.();
  } catch (error) {
    container.replaceChildren(failure(error, isKnown && (() => location.reload())));
  }
}

// All are loaded at once, so that each can still be opened while the server is away.
const modules = Object.fromEntries(Object.keys(VIEWS).map((view) => [view, import(`./${view}/view.js`)]));
