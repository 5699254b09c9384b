import ast
import pkgutil
from pathlib import Path

import nonobatch


def test_no_submodule_hides_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(nonobatch.__path__)} & set(nonobatch.__all__)


def test_a_type_checker_sees_every_public_name_where_it_is_defined():
    imported = {
        alias.asname: node.module.removeprefix("nonobatch.")
        for node in ast.walk(ast.parse(Path(nonobatch.__file__).read_text()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert imported == nonobatch._MODULES
