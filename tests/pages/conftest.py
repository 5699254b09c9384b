import pytest

import nonobatch
from tests.pages.support import PUZZLE


@pytest.fixture
def read(tmp_path):
    """The entries of a file, given as bytes or an image, that lies in a folder beside a good puzzle."""

    def read(content, name="page.pdf"):
        nonobatch.write([PUZZLE], tmp_path / "good.json", overwrite=True)
        if isinstance(content, bytes):
            (tmp_path / name).write_bytes(content)
        else:
            content.save(tmp_path / name)
        return [entry for entry in nonobatch.read(tmp_path) if entry.source.endswith(name)]

    return read
