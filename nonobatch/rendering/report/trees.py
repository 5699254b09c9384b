"""How a hard puzzle was shared out: its branches as the lines of an indented tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nonobatch.editorial.wording import decision_text
from nonobatch.rendering.report.survey import Survey
from nonobatch.rendering.report.words import shown
from nonobatch.results.schema import BranchRow, Row

MOST_TREES = 10
MOST_BRANCHES = 200
FANNED_OUT = "(version = 0 AND position IN (SELECT position FROM branches))"


class Node(NamedTuple):
    guides: tuple[bool, ...]  # for each level down to its own: whether a sibling follows
    decision: str
    outcome: str
    worker: str
    seconds: float


class Tree(NamedTuple):
    name: str
    verdict: str
    branches: int
    seconds: float
    nodes: list[Node]  # parents before their children; the deepest may be left out


def make_trees(survey: Survey) -> list[Tree]:
    positions = survey.first(MOST_TREES, FANNED_OUT, "cpu_seconds DESC")
    trees = []
    for row in survey.rows(positions, "position, name, verdict, branches, cpu_seconds, height, colors"):
        branches = survey.select(
            f"SELECT * FROM branches WHERE position = {row['position']} "
            f"ORDER BY depth, path LIMIT {MOST_BRANCHES}"
        )
        nodes = list(_walk(list(branches), row))
        trees.append(Tree(shown(row["name"]), row["verdict"], row["branches"], row["cpu_seconds"], nodes))
    return trees


def _walk(branches: list[BranchRow], puzzle: Row) -> Iterator[Node]:
    paths = {branch["path"] for branch in branches}
    children: dict[str | None, list[BranchRow]] = defaultdict(list)
    for branch in branches:  # one whose parent was never recorded is shown as a root
        children[branch["parent"] if branch["parent"] in paths else None].append(branch)
    stack: list[tuple[BranchRow, tuple[bool, ...]]] = [(root, ()) for root in reversed(children[None])]
    while stack:
        branch, guides = stack.pop()
        decision = decision_text(
            branch["path"].rpartition("/")[2], puzzle["height"] or 0, puzzle["colors"] or 1
        )
        yield Node(guides, decision, branch["outcome"], shown(branch["worker"]), branch["cpu_seconds"])
        last_first = enumerate(reversed(children.pop(branch["path"], [])))
        stack += ((child, (*guides, number > 0)) for number, child in last_first)
