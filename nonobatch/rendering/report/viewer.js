// One puzzle, over the page: its clues and solution at #solution-N, and its replay at #replay-N.
if (byId("viewer")) {
  const LINE = "#ffc400";
  const NEW = "#f07800";
  const LARGEST_FROM_CORNER = 60; // cells a side
  const [dialog, slider] = [byId("viewer"), byId("step")];
  const [sheets, replays] = [data("sheet-data"), data("replay-data")];
  let shown; // the board, with its puzzle's sheet and replay
  let requests = 0;

  async function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed), (char) => char.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  }

  function linesOf(line) {
    const { height } = shown.board;
    return line === null || line === undefined ? {} : line < height ? { rows: [line] } : { columns: [line - height] };
  }

  // Each step is worked out afresh from the blank puzzle, so going back needs no undo.
  function showStep(wanted) {
    const { board, sheet, replay } = shown;
    const { steps } = replay;
    const taken = (state.step = Math.max(0, Math.min(wanted, steps.length)));
    const [step, isLast] = [steps[taken - 1], taken === steps.length];
    const values = sheet.givens ? valuesOf(sheet.givens, sheet.symbols) : sheet.rows.map(() => []);
    for (const [row, column, symbols] of steps.slice(0, taken).flatMap((each) => each.cells)) {
      if (symbols.length === 1) values[row][column] = sheet.symbols.indexOf(symbols); // else it is only narrowed down
    }
    board.setGrid(values);
    board.highlightLines(linesOf(step?.line), LINE);
    board.highlightClues(linesOf(step?.line), LINE);
    board.highlightClues(linesOf(isLast ? replay.brokenLine : null));
    board.highlightCells(step?.cells ?? [], NEW);
    slider.value = taken;
    byId("step-count").textContent = `Step ${taken} of ${steps.length}`;
    byId("rule").textContent = step ? step.rule : "";
    byId("sentence").textContent = step ? step.sentence : "The puzzle as printed. Step with the buttons, the slider or the arrow keys.";
    byId("ending").textContent = isLast ? replay.ending : "";
    if (step) board.reveal(...step.cells[0]);
  }

  function showSolution(position) {
    const { board, sheet } = shown;
    const grid = sheet.grid ?? sheet.givens;
    board.showDots(false);
    board.setGrid(grid && valuesOf(grid, sheet.symbols));
    board.highlightCells(sheet.ambiguous);
    const faulty = cards[position]?.faultyLines ?? { rows: [], columns: [] };
    board.highlightClues(faulty);
    const [row, column] = [faulty.rows[0], faulty.columns[0]];
    if (sheet.ambiguous.length) board.reveal(...sheet.ambiguous[0]);
    else if ((row ?? column) !== undefined) board.reveal(row ?? 0, column ?? 0);
    else if (Math.max(board.width, board.height) > LARGEST_FROM_CORNER) board.reveal(...middleOfPaint(grid ?? []));
  }

  // The middle painted cell of the middle painted row. A large puzzle's corner shows only blanks, or the room for clues.
  function middleOfPaint(grid) {
    const middle = (items, test) => {
      const places = [...items].flatMap((item, place) => (test(item) ? [place] : []));
      return places[places.length >> 1] ?? 0;
    };
    const row = middle(grid, (line) => /[^.?]/.test(line));
    return [row, middle(grid[row] ?? "", (symbol) => /[^.?]/.test(symbol))];
  }

  function describe(puzzle, sheet, isReplay) {
    const { position } = puzzle;
    byId("viewer-name").textContent = puzzle.name;
    byId("viewer-badges").replaceChildren(...badgesOf(puzzle).filter(Boolean));
    byId("viewer-facts").textContent = [puzzle.author && `by ${puzzle.author}`, puzzle.size, puzzle.source].filter(Boolean).join(" · ");
    byId("viewer-caption").textContent = sheet.caption;
    byId("about").hidden = isReplay;
    byId("player").hidden = !isReplay;
    byId("to-replay").hidden = !puzzle.hasReplay;
    byId("no-replay").hidden = puzzle.hasReplay || !sheet.rows;
    byId("replayed").value = position;
    dialog.dataset.position = position;
  }

  async function redraw() {
    const request = ++requests;
    const [, view, position] = /^#(solution|replay)-(\d+)$/.exec(location.hash) ?? [];
    if (!sheets[position]) {
      shown?.board.destroy();
      shown = undefined;
      return dialog.close();
    }
    const [sheet, replay] = await Promise.all([unpack(sheets[position]), view === "replay" && replays[position] && unpack(replays[position])]);
    if (request !== requests) return;
    const puzzle = puzzles.find((each) => each.position === Number(position));
    describe(puzzle, sheet, Boolean(replay));
    if (!dialog.open) dialog.showModal();
    if (document.activeElement !== byId("replayed") || !replay) byId(replay ? "step-on" : "close").focus();
    shown?.board.destroy();
    shown = undefined;
    if (!sheet.rows) return;
    shown = { sheet, replay, board: new Board(byId("board"), sheet, { label: puzzle.name, maxHeight: "var(--board-height)" }) };
    if (sheet.givens) shown.board.setGivens(cellsOf(valuesOf(sheet.givens, sheet.symbols)));
    if (!replay) return showSolution(position);
    slider.max = replay.steps.length;
    showStep(state.step);
  }

  // Moves within the viewer add nothing to the history, so that Back always closes it.
  function move(address) {
    state.step = 0;
    remember(address);
    redraw();
  }

  const close = () => (state.isLinked ? history.back() : move("#puzzles"));
  const stepBy = (distance) => shown?.replay && showStep(state.step + distance);
  const buttons = { "step-start": -Infinity, "step-back": -1, "step-on": 1, "step-end": Infinity };
  const keys = { Home: -Infinity, ArrowLeft: -1, ArrowRight: 1, End: Infinity };

  for (const [id, distance] of Object.entries(buttons)) byId(id).addEventListener("click", () => stepBy(distance));
  addEventListener("keydown", (event) => {
    if (!shown?.replay || !keys[event.key] || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault(); // or the slider would move twice, and the list would change the puzzle
    stepBy(keys[event.key]);
  });
  slider.addEventListener("input", () => stepBy(slider.valueAsNumber - state.step));
  byId("replayed").addEventListener("change", (event) => move(`#replay-${event.target.value}`));
  byId("to-replay").addEventListener("click", () => move(`#replay-${dialog.dataset.position}`));
  byId("to-solution").addEventListener("click", () => move(`#solution-${dialog.dataset.position}`));
  byId("close").addEventListener("click", () => dialog.close());
  // A double click on a row opens the viewer with its first click, and its second must not land in there.
  let beganInViewer = false;
  addEventListener("click", (event) => {
    if (event.detail < 2) beganInViewer = dialog.open;
    else if (!beganInViewer && dialog.open) event.stopPropagation();
  }, { capture: true });
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => !dialog.open && /^#(solution|replay)-/.test(location.hash) && close());
  redraws.push(redraw);
  redraw();
}
