import ast
import pickle
import re
from pathlib import Path

import pytest

import nonobatch
from nonobatch.causes import Cause, cause_of, flags_of, prefixed, warning, worded


def shouted(flag, argument):
    return f"{flag[2:].upper()}({argument})"


def test_only_the_options_of_a_cause_are_reworded():
    advice = Cause("hard", "{title} needs {--require:{grade}} or {--pixels}", title="--x {y}", grade="line")
    line = warning(prefixed("--jobs {0}.non: ", advice))
    assert line == "warning: --jobs {0}.non: --x {y} needs --require line or --pixels"
    assert worded(line, shouted) == "warning: --jobs {0}.non: --x {y} needs REQUIRE(line) or PIXELS()"
    assert flags_of(line) == ["--require", "--pixels"]
    assert worded("plain --text", shouted) == "plain --text"


def test_an_error_keeps_its_cause_and_its_one_note_between_processes(tmp_path):
    (path := tmp_path / "a --draft.svg").write_text("")
    with pytest.raises(nonobatch.InputError) as caught:
        nonobatch.render(nonobatch.Puzzle.from_grid(["#"]), path)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == f"{path} exists; pass --overwrite to replace it"
    assert error.__notes__ == ["In Python, --overwrite is overwrite=True"]
    assert (cause_of(error).code, cause_of(error).values) == ("exists", {"path": str(path)})


def test_the_advice_of_a_reader_reaches_the_entry_as_a_cause(tmp_path):
    (path := tmp_path / "--é.nin").write_text("1 3\n3\n1\n1\n1\n")
    (entry,) = nonobatch.read(path)
    assert entry.message.code == "swapped_sizes"
    assert flags_of(entry.message) == ["--format", "--columns-first"]


def test_below_the_command_line_only_a_cause_names_a_flag():
    """Or Python and HTTP could not spell it. Stored text, and commands to type, have no other spelling."""
    stored = {"batch/failures", "batch/memory", "service/verify", "solver/stages"}
    stored |= {"solver/engines/cp_sat", "solver/engines/patterns"}
    to_type = {"cluster/collector", "cluster/feeder", "collection/verification", "server/serving"}
    top, naming = Path(nonobatch.__file__).parent, set()
    for file in top.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [
            str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        ]
        if any(" " in text and re.search(r"(?<![\w{-])(?<!curl )--[a-z]{2}", text) for text in texts):
            naming.add(file.relative_to(top).with_suffix("").as_posix())
    assert {name for name in naming if not name.startswith("cli/")} <= stored | to_type
