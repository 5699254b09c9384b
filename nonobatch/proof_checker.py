"""Check nonogram certificates: python check.py FILE...   It needs only Python, 3.10 or later.

A certificate is JSON. `rows` and `columns` are the clues; a grid is a list of rows of "." and "#". Colour
puzzles add `palette`, `row_colors` and `column_colors`, and write colours 1, 2, ... as "a", "b", ...
`givens` is a grid with "?" on the cells that are not given. Lines are numbered from 0, rows first.

`solution` (which may be null) and any `second_solution` are counted against the clues. To show that there
is no other, we suppose that there is, and narrow it down by line logic and `steps` until nothing is left:

  {"suppose": [fact, ...], "using": [step, ...]}   These facts cannot all be true: line logic and those
      earlier steps lead from them to a contradiction. ["=", row, column, value] and "!=" are about a cell,
      where 0 is blank. ["<=", line, block, position] and ">" are about where a block starts.
  {"weights": [integer, ...]}   One for each cell, row by row, for each colour in turn. See `Grid.weigh`.
"""

import sys

if __name__ == "__main__" and not sys.flags.isolated:
    del sys.path[0]  # this file's folder, where the sender could have put a json.py of their own

import json
from collections.abc import Generator, Iterator
from itertools import groupby
from typing import Any

# What a line may still be, as bits: a field of cells for each value, then a field of starts for each block.
State = int
Fact = tuple[int, int, int]  # a line, the bits that the fact rules out, and those that its opposite does

KEYS = {"rows", "columns", "solution", "steps"}
OPTIONAL_KEYS = {"palette", "row_colors", "column_colors", "givens", "second_solution"}


class Contradiction(Exception):
    pass


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def are_integers(items: Any, least: float, below: float) -> bool:
    return type(items) is list and all(type(item) is int and least <= item < below for item in items)


def ones(bits: int) -> Iterator[int]:
    """The places of the bits that are set."""
    while bits:
        yield (place := bits.bit_length() - 1)
        bits ^= 1 << place


def keep_best(scores: dict[int, int], key: int, score: int) -> None:
    if key not in scores or score > scores[key]:
        scores[key] = score


class Line:
    def __init__(self, size: int, values: int, clue: list[int], colors: list[int]) -> None:
        self.size, self.values, self.blocks = size, values, list(zip(clue, colors, strict=True))
        # Each block's cells, with a blank if the next block has its colour. A block too long stays too long.
        self.shapes = [
            [color] * min(length, size + 1) + [0] * (colors[block + 1 : block + 2] == [color])
            for block, (length, color) in enumerate(self.blocks)
        ]
        self.cell_bits = (1 << size * values) - 1

    def fields(self, state: State) -> tuple[list[int], list[int]]:
        count, size = self.values + len(self.shapes), self.size
        fields = [state >> field * size & (1 << size) - 1 for field in range(count)]
        return fields[: self.values], fields[self.values :]

    def solve(self, state: State) -> State:
        """Line logic: keep just what some placement of all the blocks uses. Point p lies before cell p."""
        may_be, starts = self.fields(state)
        jumps, blanks, length = [], may_be[0], 1
        while blanks:  # where 1, 2, 4, ... blanks in a row can begin
            jumps.append((length, blanks))
            blanks, length = blanks & blanks >> length, 2 * length
        reached, points = [], 1  # for each count of blocks, the points that they and blanks can reach
        for block in range(len(starts) + 1):
            for length, blanks in jumps:
                points |= (points & blanks) << length
            reached.append(points)
            if block < len(starts):
                for offset, value in enumerate(self.shapes[block]):
                    points &= may_be[value] >> offset
                starts[block] &= points
                points = starts[block] << len(self.shapes[block])
        if not points >> self.size & 1:
            raise Contradiction
        used, points = [0] * self.values, 1 << self.size  # now the points from which the end can be reached
        for block in reversed(range(-1, len(starts))):
            for length, blanks in jumps:
                points |= points >> length & blanks
            used[0] |= reached[block + 1] & may_be[0] & points >> 1
            if block >= 0:
                points = starts[block] = starts[block] & points >> len(self.shapes[block])
                for offset, value in enumerate(self.shapes[block]):
                    used[value] |= points << offset
        return sum(bits << field * self.size for field, bits in enumerate(used + starts))

    def best_scores(self, state: State, weights: list[list[int]]) -> list[dict[int, int]]:
        """For each cell, the line's best score with each value there. The line must have been solved."""
        may_be, starts = self.fields(state)
        # For each point and count of blocks before it: the best score up to there, and from there on.
        before: list[dict[int, int]] = [{0: 0}] + [{} for _ in range(self.size)]
        after: list[dict[int, int]] = [{} for _ in range(self.size)] + [{len(starts): 0}]
        moves = []  # over one blank, or one block
        for point in range(self.size):
            for block, score in before[point].items():
                options = [(point + 1, block, [0], 0)] if may_be[0] >> point & 1 else []
                if block < len(starts) and starts[block] >> point & 1:
                    shape = self.shapes[block]
                    gain = sum([weights[cell][value] for cell, value in enumerate(shape, point)])
                    options.append((point + len(shape), block + 1, shape, gain))
                for end, placed, shape, gain in options:
                    keep_best(before[end], placed, score + gain)
                    moves.append((point, block, end, placed, shape, gain))
        table: list[dict[int, int]] = [{} for _ in range(self.size)]
        for point, block, end, placed, shape, gain in reversed(moves):
            if placed in after[end]:
                keep_best(after[point], block, rest := gain + after[end][placed])
                for cell, value in enumerate(shape, point):
                    keep_best(table[cell], value, before[point][block] + rest)
        return table


class Grid:
    """What a solution may still look like. Reading the puzzle rejects anything that is not as described."""

    def __init__(self, puzzle: dict[str, Any]) -> None:
        palette = puzzle.get("palette", ["#000000"])
        require(type(palette) is list and 1 <= len(palette) <= 32, "the palette must list 1 to 32 colours")
        self.symbols = ".#" if len(palette) == 1 else ".abcdefghijklmnopqrstuvwxyzABCDEF"[: len(palette) + 1]
        self.lines: list[Line] = []
        for side, across in (("row", "columns"), ("column", "rows")):
            clues, values = puzzle[f"{side}s"], len(self.symbols)
            require(type(clues) is type(puzzle[across]) is list and clues, "a puzzle needs rows and columns")
            require(all(are_integers(clue, 1, 2**31) for clue in clues), f"a {side} has no list of lengths")
            colors = puzzle.get(f"{side}_colors", [[1] * len(clue) for clue in clues if values == 2])
            require(type(colors) is list and len(colors) == len(clues), f"each {side} needs its colours")
            for clue, inks in zip(clues, colors, strict=True):
                require(are_integers(inks, 1, values) and len(inks) == len(clue), "a block has no colour")
                self.lines.append(Line(len(puzzle[across]), values, clue, inks))
        self.height, self.width = len(puzzle["rows"]), len(puzzle["columns"])
        self.givens = self.read(puzzle.get("givens", ["?" * self.width] * self.height), "?")
        self.states = [(1 << line.size * (line.values + len(line.shapes))) - 1 for line in self.lines]
        self.unsolved = set(range(len(self.lines)))
        self.known: list[State] | None = None  # the rows of a solution that is not the one sought
        for row, marks in enumerate(self.givens):
            self.rule_out(row, self.lines[row].cell_bits ^ self.bits_of(marks))

    def read(self, grid: Any, other_marks: str = "") -> list[str]:
        require(type(grid) is list and len(grid) == self.height, "a grid has the wrong number of rows")
        for row in grid:
            require(type(row) is str and len(row) == self.width, "a grid has a row of the wrong length")
            require(set(row) <= set(self.symbols + other_marks), "a grid has an unknown symbol")
        return list(grid)

    def bits_of(self, row: str) -> State:
        cells = [mark in (symbol, "?") for symbol in self.symbols for mark in row]
        return sum(1 << place for place, is_possible in enumerate(cells) if is_possible)

    def recount(self, solution: Any) -> None:
        rows = self.read(solution)
        for line, marks in zip(self.lines, [*rows, *zip(*rows, strict=True)], strict=True):
            runs = [(len(list(run)), self.symbols.index(mark)) for mark, run in groupby(marks) if mark != "."]
            require(runs == line.blocks, "a solution does not meet the clues")
        for given, mark in zip("".join(self.givens), "".join(rows), strict=True):
            require(given in (mark, "?"), "a solution differs from a given cell")

    def fact(self, fact: Any) -> Fact:
        require(type(fact) is list and len(fact) == 4 and are_integers(fact[1:], 0, 2**31), "bad fact")
        relation, line, item, number = fact
        if relation in ("=", "!="):
            require(line < self.height and item < self.width and number < len(self.symbols), "no such cell")
            whole = sum(1 << value * self.width + item for value in range(len(self.symbols)))
            part = 1 << number * self.width + item
        else:
            require(relation in ("<=", ">") and line < len(self.lines), "bad fact")
            require(item < len(self.lines[line].shapes) and number < self.lines[line].size, "no such start")
            field = (len(self.symbols) + item) * self.lines[line].size
            whole, part = (1 << self.lines[line].size) - 1 << field, (2 << number) - 1 << field
        return (line, whole ^ part, part) if relation in ("=", "<=") else (line, part, whole ^ part)

    def rule_out(self, line: int, bits: int) -> None:
        """Take the bits from a line, and those that are cells from the lines that cross it."""
        if lost := self.states[line] & bits:
            self.states[line] ^= lost
            self.unsolved.add(line)
            first, at = (self.height, line) if line < self.height else (0, line - self.height)
            for place in ones(lost & self.lines[line].cell_bits):
                value, cell = divmod(place, self.lines[line].size)
                self.states[first + cell] &= ~(1 << value * self.lines[first].size + at)
                self.unsolved.add(first + cell)

    def settle(self) -> None:
        """Line logic until nothing changes. To arrive at the known solution is a contradiction too."""
        while self.unsolved:
            for line in sorted(self.unsolved):
                self.rule_out(line, ~self.lines[line].solve(self.states[line]))
                self.unsolved.remove(line)
        cell_bits = self.lines[0].cell_bits
        if self.known and all(self.states[row] & cell_bits == bits for row, bits in enumerate(self.known)):
            raise Contradiction

    def use(self, facts: list[Fact]) -> None:
        """These cannot all be true. So if all but one are, that one is false."""
        not_true = [fact for fact in facts if self.states[fact[0]] & fact[1]]
        if not not_true:
            raise Contradiction
        if len(not_true) == 1:
            self.rule_out(not_true[0][0], not_true[0][2])
            self.settle()

    def refutes(self, facts: list[Fact], earlier: list[list[Fact]]) -> bool:
        saved = self.states.copy()
        try:
            for line, bits, _ in facts:
                self.rule_out(line, bits)
            self.settle()
            for impossible in earlier:
                self.use(impossible)
        except Contradiction:
            return True
        finally:
            self.states, self.unsolved = saved, set()
        return False

    def weigh(self, weights: list[int]) -> Iterator[None]:
        """A row scores the weights of its cells' colours and a column minus theirs, so in a solution the
        scores add up to 0. Rule out each value with which they stay below 0, with every line at its best.
        """
        height, width, cells = self.height, self.width, self.height * self.width
        plus = [[[0, *weights[row * width + at :: cells]] for at in range(width)] for row in range(height)]
        by_line = plus + [[[-weight for weight in row[at]] for row in plus] for at in range(width)]
        scored, tables = [0] * len(self.lines), {}
        while scored != self.states:
            for line, state in enumerate(self.states):
                if scored[line] != state:
                    scored[line], tables[line] = state, self.lines[line].best_scores(state, by_line[line])
                    yield
            best = [max(tables[line][0].values()) for line in range(len(self.lines))]
            total = sum(best)
            for row in range(height):
                for at, across in enumerate(tables[row]):
                    others, down = total - best[row] - best[height + at], tables[height + at][row]
                    for value, score in across.items():
                        if others + score + down[value] < 0:
                            self.rule_out(row, 1 << value * width + at)
            self.settle()

    def follow(self, steps: Any) -> Generator[None, None, bool]:
        """Whether the steps end in a contradiction. It yields often, so that a caller can keep time."""
        require(type(steps) is list and all(type(step) is dict for step in steps), "steps must be objects")
        proven: dict[int, list[Fact]] = {}
        try:
            self.settle()
            for number, step in enumerate(steps):
                if set(step) == {"weights"}:
                    weights, count = step["weights"], (len(self.symbols) - 1) * self.height * self.width
                    require(are_integers(weights, -(2**63), 2**63) and len(weights) == count, "bad weights")
                    yield from self.weigh(weights)
                    continue
                require(set(step) - {"using"} == {"suppose"} and type(step["suppose"]) is list, "bad step")
                facts, using = [self.fact(fact) for fact in step["suppose"]], step.get("using", [])
                require(are_integers(using, 0, number) and set(using) <= proven.keys(), "no such step")
                require(self.refutes(facts, [proven[at] for at in using]), f"step {number} does not follow")
                proven[number] = facts
                self.use(facts)
                yield
        except Contradiction:
            return True
        return False


def check(certificate: Any) -> Generator[None, None, str]:
    """Returns what the certificate proves, and of which clues. Raises ValueError if it does not hold."""
    require(type(certificate) is dict and set(certificate) >= KEYS, f"it needs the keys {sorted(KEYS)}")
    require(set(certificate) <= KEYS | OPTIONAL_KEYS, "it has an unknown key")
    grid, solution, claim = Grid(certificate), certificate["solution"], "no solution"
    if solution is not None:
        grid.recount(solution)
        grid.known, claim = [grid.bits_of(row) for row in solution], "exactly one solution"
    if "second_solution" in certificate:
        grid.recount(second := certificate["second_solution"])
        require(solution not in (None, second) and certificate["steps"] == [], "it needs two solutions alone")
        claim = "at least two solutions"
    else:
        require((yield from grid.follow(certificate["steps"])), "the steps leave other solutions possible")
    kind = "colour puzzle" if len(grid.symbols) > 2 else "puzzle"
    givens = ", with its given cells," if "givens" in certificate else ""
    report = f"this {grid.width}x{grid.height} {kind}{givens} has {claim}"
    for key in ("rows", "columns", "row_colors", "column_colors", "givens"):
        if key in certificate:
            report += f"\n  {key}: {json.dumps(certificate[key], separators=(',', ':'))}"
    return report


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require(len(dict(pairs)) == len(pairs), "a key is repeated, so another reader may see another puzzle")
    return dict(pairs)


def main(paths: list[str]) -> int:
    proven = 0
    for path in paths:
        name = ascii(path)[1:-1]  # so that a name cannot pass for a line of the report
        try:
            with open(path, "rb") as file:
                work = check(json.load(file, object_pairs_hook=without_repeats))
            while True:
                next(work)
        except StopIteration as end:
            print(f"{name}: PROVEN: {end.value}")
            proven += 1
        except (ValueError, OSError, RecursionError, MemoryError) as error:
            print(f"{name}: REJECTED: {ascii(str(error))[1:-1] or 'it is too large'}")
    print(f"{proven} of {len(paths)} certificates hold." if paths else "usage: python check.py FILE...")
    return 0 if paths and proven == len(paths) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
