// The table of puzzles. Users' text enters the page only as text nodes.
(() => {
  "use strict";
  const PAGE_SIZE = 50;
  const byId = (id) => document.getElementById(id);
  if (!byId("puzzles")) return;

  const puzzles = JSON.parse(byId("puzzle-data").textContent);
  const headings = document.querySelectorAll("#puzzles th[data-key]");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const view = { key: "position", direction: 1, page: 0 };

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children.filter(Boolean));
    return node;
  }

  function replayLink(position) {
    if (!byId(`sheet-${position}`)) return null;
    const link = element("a", { href: "#replay" }, "Replay");
    link.dataset.replay = position;
    return link;
  }

  function rowOf(puzzle) {
    const cell = (className, ...children) => element("td", { className }, ...children);
    const badge = (text) => element("span", { className: `badge ${text}` }, text);
    const card = `puzzle-${puzzle.position}`;
    const name = element(byId(card) ? "a" : "span", { href: `#${card}` }, puzzle.name);
    return element(
      "tr",
      {},
      cell("number quiet", String(puzzle.position)),
      cell("", puzzle.thumbnail && element("img", { className: "thumbnail", alt: "", src: puzzle.thumbnail })),
      cell("name", name, element("small", {}, puzzle.source)),
      cell("", puzzle.size),
      cell("", badge(puzzle.verdict), puzzle.duplicate && badge("duplicate")),
      cell("", puzzle.grade && `${puzzle.difficulty.toFixed(3)} ${puzzle.grade}`),
      cell("", puzzle.method),
      cell("number", puzzle.time),
      cell("", replayLink(puzzle.position)),
    );
  }

  function matching() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const verdict = byId("verdict").value;
    return puzzles.filter((puzzle) => {
      const fields = [puzzle.name, puzzle.source, puzzle.verdict, puzzle.grade, puzzle.duplicate ? "duplicate" : ""];
      const text = fields.join(" ").toLowerCase();
      return (!verdict || puzzle.verdict === verdict) && words.every((word) => text.includes(word));
    });
  }

  // Puzzles without a value come last in either direction.
  function compare(one, other) {
    const [a, b] = [one[view.key], other[view.key]];
    if (a === null || b === null) return (a === null) - (b === null);
    return view.direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
  }

  function show(page) {
    view.page = page;
    const found = matching().sort(compare);
    const start = page * PAGE_SIZE;
    const rows = found.slice(start, start + PAGE_SIZE);
    document.querySelector("#puzzles tbody").replaceChildren(...rows.map(rowOf));
    const [first, last, all] = [start + 1, start + rows.length, found.length].map((n) => n.toLocaleString("en-GB"));
    byId("range").textContent = rows.length ? `${first}–${last} of ${all}` : "No listed puzzle matches";
    byId("page-back").disabled = page === 0;
    byId("page-on").disabled = start + PAGE_SIZE >= found.length;
  }

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      view.direction = view.key === heading.dataset.key ? -view.direction : 1;
      view.key = heading.dataset.key;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
      show(0);
    });
  }
  byId("search").addEventListener("input", () => show(0));
  byId("verdict").addEventListener("change", () => show(0));
  byId("page-back").addEventListener("click", () => show(view.page - 1));
  byId("page-on").addEventListener("click", () => show(view.page + 1));
  show(0);
})();
