"""What check_install.py proves slowly and with a network, as far as it can be seen from here."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from nonobatch import __version__
from tests.release.sources import PACKAGES, ROOT, copy_sources

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
FOR_USERS = PROJECT["dependencies"] + [each for name in EXTRAS if name != "dev" for each in EXTRAS[name]]
FOR_DEVELOPERS = ("tests", "benchmarks", "deploy")


def files_in(folder):
    paths = (path for package in PACKAGES for path in (folder / package).rglob("*"))
    return {str(path.relative_to(folder)) for path in paths if path.is_file()}


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_file_of_the_packages_is_built_into_the_wheel(tmp_path):
    """`build_py` is the step that picks a wheel's files, and it needs no network."""
    source, built = copy_sources(tmp_path / "source"), tmp_path / "built"
    expected = files_in(source)
    assert {"nonobatch/py.typed", "nonobatch/cluster/lua/claim.lua", "workers/__init__.py"} <= expected
    command = [sys.executable, "-c", "import setuptools; setuptools.setup()", "build_py", "-d", built]
    done = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert expected - files_in(built) == set(), "add these to package-data in pyproject.toml"


@pytest.mark.parametrize(
    ("folders", "requirements"),
    [(PACKAGES, FOR_USERS), (FOR_DEVELOPERS, FOR_USERS + EXTRAS["dev"])],
    ids=["product", "development"],
)
def test_every_imported_package_is_declared(folders, requirements):
    declared = set(map(name_of, requirements))
    allowed = {*sys.stdlib_module_names, "_typeshed", *PACKAGES, *folders}
    allowed |= {
        name for name, owners in packages_distributions().items() if declared & set(map(name_of, owners))
    }
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    assert {name: file for file in files for name in imports_of(file) if name not in allowed} == {}


def test_every_dependency_has_a_lower_bound():
    assert [each for each in FOR_USERS if ">=" not in each] == []


def test_the_version_is_printed(cli):
    assert cli("--version").stdout == f"nonobatch {__version__}\n"
