"""Whatever was public stays as it was."""

import pytest

from nonobatch import Puzzle
from tests.release import promises
from tests.release.command_line import commands

FLAG = {"palette": ("#cc2233", "#2244aa")}
KNOWN_IDS = {
    "f09936f28470eaec51af4254b9bc79c0": Puzzle.from_grid(["##.#", "....", ".###"]),
    "4a1626e1eb27c07bc747779fdb1e266d": Puzzle([[1], [1]], [[1], [1]], givens=["#?", "??"]),
    "4d63adbf962b11d9507de4381225a374": Puzzle.from_grid(["aab", "..b"], **FLAG),
    "6dca132296c95b75dceba7f1c20eabb3": Puzzle.from_grid(["aab", "..b"], givens=["a??", "???"], **FLAG),
    "00296a52acd7b2f3161f58c89a18a187": Puzzle.from_grid(["#" * 300]),  # a block that outgrows a byte
}


def test_nothing_public_is_removed_or_changed():
    assert sorted(promises.recorded() - promises.current()) == []


@pytest.mark.parametrize("known", KNOWN_IDS)
def test_a_puzzle_keeps_its_id(known):
    assert KNOWN_IDS[known].id == known


@pytest.mark.parametrize(
    ("later", "is_kept"),
    [
        (lambda a, b=1, c=2, *, d=3, e=4: None, True),
        (lambda a, *, d=3: None, False),
        (lambda a, b=2, *, d=3: None, False),
        (lambda a, c=2, b=1, *, d=3: None, False),
        (lambda a, *, b=1, d=3: None, False),
        (lambda a, b=1, *, d=3, e: None, False),
    ],
    ids=["optional added", "removed", "other default", "moved", "now by name only", "required added"],
)
def test_the_snapshot_tells_an_addition_to_a_function_from_a_break(later, is_kept):
    earlier = set(promises.of_object("f", lambda a, b=1, *, d=3: None))
    assert (earlier <= set(promises.of_object("f", later))) == is_kept


def test_the_snapshot_tells_an_added_option_from_a_break():
    (run,) = (command for command in commands() if command.name == "run")
    (jobs,) = (option for option in run.options if "--jobs" in option.flags)
    others = [option for option in run.options if option != jobs]

    def is_kept(*options):
        return set(promises.of_command(run)) <= set(
            promises.of_command(run._replace(options=[*others, *options]))
        )

    assert is_kept(jobs._replace(help="Other words."), jobs._replace(flags=("--new",)))
    assert not is_kept()
    assert not is_kept(jobs._replace(default=1))
    assert not is_kept(jobs._replace(flags=("--jobs",)))
    assert not is_kept(jobs, jobs._replace(flags=("--new",), required=True))
