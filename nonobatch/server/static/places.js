// How far each address was scrolled in this tab. The browser cannot restore that itself, since a view is still
// empty when it tries: the contents come from the server afterwards.

const KEY = "nonobatch.places";
const MOST_PLACES = 50;

let restoring = null; // watches the view grow, until it is long enough

/** Pairs of an address and its scroll, the latest last. */
const places = () => JSON.parse(sessionStorage.getItem(KEY) ?? "[]");

export function notePlace() {
  if (restoring) return;
  const others = places().filter(([address]) => address !== location.hash);
  sessionStorage.setItem(KEY, JSON.stringify([...others.slice(-MOST_PLACES), [location.hash, scrollY]]));
}

/** This address as it was last visited, with whatever page, order and filter were added to it. */
export const asLastVisited = (start) => places().findLast(([address]) => `${address}&`.startsWith(`${start}&`))?.[0] ?? start;

export function restorePlace(view) {
  const [, top = 0] = places().find(([address]) => address === location.hash) ?? [];
  stopRestoring();
  restoring = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) stopRestoring();
  });
  restoring.observe(view);
}

function stopRestoring() {
  restoring?.disconnect();
  restoring = null;
}

history.scrollRestoration = "manual";
for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, stopRestoring, { capture: true, passive: true });
for (const type of ["scroll", "click", "pagehide"]) addEventListener(type, notePlace);
