import pytest

from core.files.reports import charts
from tests.core.files.tables.reading import Read


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "draw_png", lambda plot, title: (b"", ""))
    return lambda data, name="upload": Read(tmp_path, data, name)
