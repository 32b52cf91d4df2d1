import pytest


@pytest.fixture
def write(tmp_path):
    """Save text, with its line ends as they are, and give the path."""

    def save(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Put the boundaries of chunks and batches everywhere, as in a very large table."""
    monkeypatch.setattr("ssaref.formats.tables.text_reader.CHUNK_CHARACTERS", 300)
    monkeypatch.setattr("ssaref.formats.tables.rows.BATCH_NUMBERS", 100)
    monkeypatch.setattr("ssaref.formats.tables.rows._SAMPLE_EVERY", 3)
