// The table of puzzles.
if (byId("puzzles")) {
  const PAGE_SIZE = 50;
  const headings = document.querySelectorAll("#puzzles th[data-key]");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const hasColumn = (key) => [...headings].some((heading) => heading.dataset.key === key);

  function rowOf(puzzle) {
    const { position } = puzzle;
    const cell = (className, ...children) => element("td", { className }, ...children);
    const link = (target, ...children) => element("a", { href: `#${target}-${position}` }, ...children);
    const row = element(
      "tr",
      {},
      cell("position number quiet", String(position)),
      cell("picture", puzzle.thumbnail && element("img", { className: "thumbnail", alt: "", src: puzzle.thumbnail })),
      cell("name", link("solution", puzzle.name), element("small", {}, puzzle.source)),
      hasColumn("author") && cell("author", puzzle.author),
      cell("size", puzzle.size),
      cell("verdict", ...badgesOf(puzzle)),
      cell("difficulty", puzzle.grade && `${puzzle.difficulty.toFixed(3)} ${puzzle.grade}`),
      hasColumn("work") && cell("number work", puzzle.work !== null && Math.round(puzzle.work).toLocaleString("en-GB")),
      cell("method", puzzle.method),
      cell("number", puzzle.time),
      cell("links", byId(`puzzle-${position}`) && link("puzzle", "Flaw"), puzzle.hasReplay && link("replay", "Replay")),
    );
    row.addEventListener("click", (event) => {
      if (!event.target.closest("a") && getSelection().isCollapsed) row.querySelector("a").click();
    });
    return row;
  }

  function matching() {
    const words = state.search.toLowerCase().split(/\s+/);
    const isChosen = (puzzle) => (state.verdict === "flawed" ? puzzle.flawed : !state.verdict || puzzle.verdict === state.verdict);
    return puzzles.filter((puzzle) => {
      const fields = [puzzle.name, puzzle.source, puzzle.author, puzzle.verdict, puzzle.grade, ...copyWordsOf(puzzle)];
      const text = fields.join(" ").toLowerCase();
      return isChosen(puzzle) && words.every((word) => text.includes(word));
    });
  }

  // Puzzles without a value come last in either direction.
  function compare(one, other) {
    const [a, b] = [one[state.key], other[state.key]];
    if (a === null || b === null) return (a === null) - (b === null);
    return state.direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
  }

  let drawn; // redrawing the same rows would take the focus from a link

  function redraw({ isPrinting = false } = {}) {
    if (byId("search").value !== state.search) byId("search").value = state.search;
    byId("verdict").value = state.verdict;
    if (byId("verdict").selectedIndex < 0) byId("verdict").value = state.verdict = ""; // the page was written again
    for (const heading of headings) {
      if (heading.dataset.key !== state.key) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", state.direction > 0 ? "ascending" : "descending");
    }
    const found = matching().sort(compare);
    if (state.page * PAGE_SIZE >= found.length) state.page = 0;
    const start = isPrinting ? 0 : state.page * PAGE_SIZE;
    const rows = isPrinting ? found : found.slice(start, start + PAGE_SIZE);
    const positions = rows.map((puzzle) => puzzle.position).join();
    if (positions !== drawn) document.querySelector("#puzzles tbody").replaceChildren(...rows.map(rowOf));
    drawn = positions;
    const [first, last, all] = [start + 1, start + rows.length, found.length].map((n) => n.toLocaleString("en-GB"));
    byId("range").textContent = rows.length ? `${first}–${last} of ${all}` : "No listed puzzle matches";
    byId("page-back").disabled = state.page === 0;
    byId("page-on").disabled = start + PAGE_SIZE >= found.length;
  }

  function choose(changes) {
    Object.assign(state, { page: 0 }, changes);
    redraw();
  }

  for (const heading of headings) {
    const { key } = heading.dataset;
    heading.addEventListener("click", () => choose({ key, direction: state.key === key ? -state.direction : 1 }));
  }
  byId("search").addEventListener("input", (event) => choose({ search: event.target.value }));
  byId("verdict").addEventListener("change", (event) => choose({ verdict: event.target.value }));
  byId("page-back").addEventListener("click", () => choose({ page: state.page - 1 }));
  byId("page-on").addEventListener("click", () => choose({ page: state.page + 1 }));
  addEventListener("beforeprint", () => redraw({ isPrinting: true }));
  addEventListener("afterprint", () => redraw());
  redraws.push(redraw);
  redraw();
}
