"""The manual says what the code does."""

import os
import re
import shlex
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from nonobatch.results.schema import BRANCH_COLUMNS, RESULT_COLUMNS, VERDICTS
from tests.release import reference
from tests.release.command_line import commands
from tests.release.sources import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("datasets/*/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
TYPES = {"grid": "strings", "list of strings": "strings", "clue list": "clues"}


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run: python -m tests.release.refresh"


def test_every_command_has_an_example_and_every_parameter_a_help_text():
    for command in commands():
        assert any(text.startswith(reference.EXAMPLE) for text in command.paragraphs), command.name
        assert all(each.help for each in command.arguments + command.options), command.name


def table_rows(heading):
    """The names in the first cell, and the second cell, of each row under a heading of results.md."""
    section = (ROOT / "docs/results.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    for names, second in re.findall(r"^\| (`.*?) \| (.*?) \|", section, re.MULTILINE):
        yield re.findall(r"`(\w+)`", names), second


def documented_columns(table):
    for names, cell in table_rows(f"Columns of `{table}`"):
        if cell == "as in `results`":
            kinds = [dict(documented_columns("results"))[name] for name in names]
        else:
            kinds = [TYPES.get(kind, kind) for kind in cell.split(", ")]
        yield from zip(names, kinds * len(names) if len(kinds) == 1 else kinds, strict=True)


@pytest.mark.parametrize(("table", "columns"), [("results", RESULT_COLUMNS), ("branches", BRANCH_COLUMNS)])
def test_the_schema_page_gives_every_column_and_its_type(table, columns):
    assert sorted(documented_columns(table)) == sorted(columns.items())


def test_the_schema_page_gives_every_verdict():
    assert sorted(name for names, _ in table_rows("Verdicts") for name in names) == sorted(VERDICTS)


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchors.append(re.sub(r"[^\w -]", "", re.sub(r"\]\(.*?\)", "", heading).lower()).replace(" ", "-"))
    return {
        f"{each}-{n}" if (n := anchors[:place].count(each)) else each for place, each in enumerate(anchors)
    }


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = (page.parent / path).resolve() if path else page
    return (
        target.exists()
        and target.is_relative_to(ROOT.resolve())
        and (not anchor or anchor in anchors_of(target))
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    links = re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    assert [link for link in links if not re.match(r"\w+:", link) and not resolves(page, link)] == []


def readme_commands(program):
    """The words of each such line in a shell block; a block's last also gets the text block after it."""
    blocks = FENCED.findall((ROOT / "README.md").read_text())
    for (language, body), (next_language, output) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        lines = body.replace("\\\n", " ").splitlines() if language == "sh" else []
        for number, line in enumerate(lines, 1):
            if (words := shlex.split(line, comments=True))[:1] == [program]:
                yield words[1:], output if number == len(lines) and next_language == "text" else None


def shows(excerpt, output):
    """Whether the output has exactly these lines, where a line of `...` stands for any number."""
    lines = [r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in excerpt.splitlines()]
    return re.fullmatch("".join(lines), output) is not None


def test_the_readmes_commands_run_and_print_what_it_shows(cli, tmp_path):
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    environment = {name: value for name, value in os.environ.items() if name != "NONOBATCH_BROKER"}
    compared = []
    for words, excerpt in readme_commands("nonobatch"):
        done = cli(*words, cwd=tmp_path, env=environment, timeout=600)
        assert done.returncode in ((0, 1) if words[0] == "verify" else (0,)), f"{words}: {done.stderr}"
        assert "Traceback" not in done.stderr
        if excerpt and words[0] == "verify":
            output = done.stdout + done.stderr.splitlines(keepends=True)[-1]
            assert shows(excerpt, output), output
            compared.append(words)
    assert compared


def test_the_readmes_make_targets_exist(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    lines = [words for words, _ in readme_commands("make")]
    assert lines
    for words in lines:
        done = subprocess.run(["make", "-n", *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0 and ".venv/bin/" in done.stdout, done.stderr
