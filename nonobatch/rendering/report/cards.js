// The pictures of the flaw cards. Drawing hundreds would hold up the page, so each card waits until it is near.
const cards = data("card-data");
{
  const TONES = { flaw: "#e0115f", stall: "#e89c00", fix: "#0a9c57" };
  const PRINTED_PIXELS = 620;
  const boards = [];

  function drawPicture(figure, puzzle, picture) {
    const { grid, cells, lines, origin, hasClues, tone } = picture;
    const [rows, columns] = hasClues ? [puzzle.rows, puzzle.columns] : [grid, [...grid[0]]].map((all) => all.map(() => []));
    const across = Math.max(hasClues, ...rows.map((clue) => clue.length)) + columns.length + 1.5;
    figure.style.width = `${Math.max(9.5, across * (columns.length > 10 ? 1 : 1.5)) * (hasClues ? 17 : 14)}px`;
    const options = { label: figure.lastElementChild.textContent, maxHeight: "85vh", clues: hasClues, origin };
    const board = new Board(figure.firstElementChild, { ...puzzle, rows, columns }, options);
    board.showDots(Boolean(grid?.some((line) => line.includes("?"))));
    board.setGrid(grid && valuesOf(grid, puzzle.symbols));
    if (hasClues && puzzle.givens) {
      const givens = valuesOf(puzzle.givens, puzzle.symbols);
      board.setGivens(cellsOf(givens));
      for (const [row, column] of cellsOf(givens)) board.setCell(row, column, givens[row][column]);
    }
    board.highlightCells(cells, TONES[tone]);
    board.highlightClues(lines, TONES[tone]);
    if (cells.length) board.reveal(...cells[0]);
    else if (lines.rows.length + lines.columns.length) board.reveal(lines.rows[0] ?? 0, lines.columns[0] ?? 0);
    boards.push({ board, across });
  }

  function draw(card) {
    if (!waiting.delete(card)) return;
    const { puzzle, pictures } = cards[card.dataset.position];
    card.querySelectorAll("figure").forEach((figure, index) => pictures[index] && drawPicture(figure, puzzle, pictures[index]));
  }

  const waiting = new Set(document.querySelectorAll(".card:has(figure)"));
  const observer = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
    { rootMargin: "1000px" },
  );
  waiting.forEach((card) => observer.observe(card));
  addEventListener("beforeprint", () => {
    waiting.forEach(draw);
    for (const { board, across } of boards) board.zoom(Math.min(board.cellSize, PRINTED_PIXELS / across));
  });
  addEventListener("afterprint", () => boards.forEach(({ board }) => board.zoom(null)));
}
