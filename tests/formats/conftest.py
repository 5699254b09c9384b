import pytest

from nonobatch.formats import read_entries
from nonobatch.formats.reading import Reading


@pytest.fixture
def entries(tmp_path):
    """The entries of a file with this content. By default its name says nothing of its format."""

    def read(content, name="puzzle", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_entries([path], Reading(**options)))

    return read


@pytest.fixture
def puzzle(entries):
    """The only puzzle of a file that reads with no message."""

    def read(content, name="puzzle", **options):
        (entry,) = entries(content, name, **options)
        assert entry.message == ""
        return entry.puzzle

    return read


@pytest.fixture
def refusal(entries):
    """The message of a file whose only puzzle cannot be read."""

    def read(content, name="puzzle", **options):
        (entry,) = entries(content, name, **options)
        assert entry.puzzle is None
        assert name in entry.message
        return entry.message

    return read
