// How far each address was scrolled in this tab. The browser cannot restore that itself, since a view is still
// empty when it tries: the contents come from the server afterwards.
//
// A place is measured from the last section in view, since those above it may have another height by the time that the
// user returns. A flaw's card, for one, shrinks when its puzzle is mended.

const KEY = "nonobatch.places";
const MOST_PLACES = 50;

let restoring = null; // watches the view grow, until it is long enough

/** Each is { address, section, top }, the latest last. */
const places = () => JSON.parse(sessionStorage.getItem(KEY) ?? "[]");
const sections = () => [document.body, ...document.querySelectorAll("#view section")];
const topOf = (element) => element.getBoundingClientRect().top;

export function notePlace() {
  if (restoring) return;
  const section = scrollY && sections().findLastIndex((each) => each.offsetHeight && topOf(each) < innerHeight);
  const place = { address: location.hash, section, top: topOf(sections()[section]) };
  const others = places().filter(({ address }) => address !== place.address);
  sessionStorage.setItem(KEY, JSON.stringify([...others.slice(-MOST_PLACES), place]));
}

/** This address as it was last visited, with whatever page, order and filter were added to it. */
export const asLastVisited = (start) => places().findLast(({ address }) => `${address}&`.startsWith(`${start}&`))?.address ?? start;

export function restorePlace(view) {
  const { section = 0, top = 0 } = places().find(({ address }) => address === location.hash) ?? {};
  stopRestoring();
  restoring = new ResizeObserver(() => {
    const element = sections()[section];
    if (!element?.offsetHeight) return;
    scrollBy(0, topOf(element) - top);
    if (topOf(element) <= top + 1) stopRestoring();
  });
  restoring.observe(view);
}

function stopRestoring() {
  restoring?.disconnect();
  restoring = null;
}

history.scrollRestoration = "manual";
for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, stopRestoring, { capture: true, passive: true });
for (const type of ["scroll", "click"]) addEventListener(type, notePlace);
