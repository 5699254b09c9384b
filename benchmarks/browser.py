"""How soon the page shows a verdict, paints and turns a page, in headless Chromium on the real server.

    python -m benchmarks.browser [--strokes 100] [--moves 400] [--rows 100000]

A stroke is a click that leaves a random 30x30 solvable by line logic. Its time runs, by the page's clock,
from the release of the button until the frame with the verdict and the grade is drawn. Painting is one long
drag to and fro over a random, half-filled 100x100, a new cell with each move: once at the first zoom, and
once with the whole grid in view, where the clues are too small to be drawn. The same drag with the button
up shows what the machine's load alone does to the frames. A page turn runs from a click on Next until the
frame with the new rows is drawn, in an unanalysed run of random 5x5 puzzles.
"""

import argparse
import os
import random
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

import nonobatch
from nonobatch import Puzzle
from tests.browser.chromium import LAPTOP, chromium
from tests.browser.support import PATIENCE, Editor
from tests.server.support import LiveServer

TURNS = 20

TIME_NEXT_VERDICT = """() => {
  const verdict = document.querySelector("[aria-label=Verdict] .verdict");
  window.shown = new Promise((resolve) => addEventListener("pointerup", ({ timeStamp }) => {
    new MutationObserver((_, observer) => {
      if (!verdict.querySelector(".grade")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    }).observe(verdict, { childList: true });
  }, { once: true, capture: true }));
}"""
TURN_PAGE = """() => new Promise((resolve) => {
  const began = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  }).observe(document.querySelector("tbody"), { childList: true });
  document.querySelector("[aria-label='Pages of puzzles'] button:last-child").click();
})"""
RECORD_FRAMES = """() => {
  const times = (window.frameTimes = []);
  const record = (time) => times === window.frameTimes && (times.push(time), requestAnimationFrame(record));
  requestAnimationFrame(record);
}"""


def random_grid(generator, side, density):
    return ["".join(".#"[generator.random() < density] for _ in range(side)) for _ in range(side)]


def is_line_solvable(grid):
    return nonobatch.find_stall(Puzzle.from_grid(grid)).solved


def verdict_times(editor, strokes):
    generator = random.Random(1)
    while not is_line_solvable(grid := random_grid(generator, 30, 0.65)):
        pass
    editor.open(Puzzle.from_grid(grid, title="Strokes"))
    editor.press("Fit the whole puzzle")
    editor.await_verdict("unique")
    milliseconds = []
    while len(milliseconds) < strokes:
        row, column = generator.randrange(30), generator.randrange(30)
        changed = grid.copy()
        changed[row] = grid[row][:column] + ".#"[grid[row][column] == "."] + grid[row][column + 1 :]
        if is_line_solvable(changed):
            grid = changed
            editor.press("Fit the whole puzzle")  # the clues may have grown
            editor.page.evaluate(TIME_NEXT_VERDICT)
            editor.drag((row, column))
            milliseconds.append(editor.page.evaluate("shown"))
    assert editor.picture() == tuple(grid)
    return milliseconds


def drag_frames(editor, cells, *, paints):
    """The gaps between frames, and the CPU time of the page's main thread for each move, in milliseconds."""
    page = editor.page
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def thread_seconds():
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    first, *rest = editor.places(*cells)
    page.mouse.move(*first)
    if paints:
        page.mouse.down()
    page.evaluate(RECORD_FRAMES)
    spent = -thread_seconds()
    for place in rest:
        page.mouse.move(*place)
    spent += thread_seconds()
    times = page.evaluate("() => { const times = frameTimes; frameTimes = null; return times; }")
    page.mouse.up()
    return [later - earlier for earlier, later in pairwise(times)], 1000 * spent / len(rest)


def painting(editor, moves):
    editor.open(Puzzle.from_grid(random_grid(random.Random(2), 100, 0.5), title="Painting"))
    editor.surface.locator(".board-view").evaluate("(view) => view.scrollTo(400, 500)")  # past the clues
    drag_to_and_fro(editor, "first zoom", range(4, 30), range(20), moves)
    editor.press("Fit the whole puzzle")
    drag_to_and_fro(editor, "whole grid", range(0, 90, 3), range(100), moves)


def drag_to_and_fro(editor, zoom, rows, columns, moves):
    editor.page.locator(".verdict:not(.checking)").first.wait_for()
    editor.page.locator(".findings .spinner").wait_for(state="detached")
    cells = [(row, column) for turn, row in enumerate(rows) for column in columns[:: (-1) ** turn]][:moves]
    for label, paints in (("button up", False), ("painting", True)):
        gaps, cpu = drag_frames(editor, cells, paints=paints)
        print(f"100x100, {zoom}, {label}: between frames {spread(gaps)}; CPU {cpu:.1f} ms a move")
    picture = editor.picture()
    assert len({picture[row][column] for row, column in cells}) == 1


def page_turns(page, url, run):
    for sort, label in (("", "flaws first"), ("cpu_seconds", "by time, so from every part of the run")):
        page.goto("about:blank")
        page.goto(f"{url}/#/collections?run={run}&sort={sort}")
        page.locator("tbody").wait_for()
        print(f"page turn, {label}: {spread([page.evaluate(TURN_PAGE) for _ in range(TURNS)])}")


def spread(milliseconds):
    median, worst = statistics.median(milliseconds), max(milliseconds)
    percentile = statistics.quantiles(milliseconds, n=20, method="inclusive")[18]
    return f"median {median:.0f} ms, 95th percentile {percentile:.0f}, worst {worst:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--strokes", type=int, default=100)
    parser.add_argument("--moves", type=int, default=400)
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, LiveServer(Path(folder)) as server, chromium() as browser:
        page = browser.new_page(**LAPTOP)
        page.set_default_timeout(PATIENCE)
        page.goto(f"{server.url}/#/editor")
        editor = Editor(page)
        times = verdict_times(editor, arguments.strokes)
        in_time = sum(time <= 100 for time in times)
        print(f"30x30, stroke to verdict: {spread(times)}; {in_time} of {len(times)} within 100 ms")
        page.set_viewport_size({"width": 1366, "height": 900})  # for all 100 rows at the smallest zoom
        painting(editor, arguments.moves)
        generator = random.Random(3)
        run = server.submit([Puzzle.from_grid(random_grid(generator, 5, 0.5)) for _ in range(arguments.rows)])
        server.wait(run)
        page_turns(page, server.url, run)
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
