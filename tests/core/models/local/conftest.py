import pytest

from core.models.local.convert import convert
from core.models.local.model import LocalModel
from tests.core.models.local.tiny_model import write_model


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    """Thrice's cache folder. No test sees the developer's models, or reaches the real hub."""
    monkeypatch.setattr("core.models.local.cache.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    write_model(tmp_path / "tiny")
    return tmp_path / "tiny"


@pytest.fixture
def gguf_file(tmp_path, folder):
    target = tmp_path / "converted" / "tiny.gguf"
    assert convert(folder, target, lambda done, total: None)
    return target


@pytest.fixture
async def start():
    """Starts a LocalModel, and closes it after the test."""
    models = []

    async def start(name, timeout=60, **options):
        model = LocalModel(str(name), temperature=0, timeout=timeout, **options)
        models.append(model)
        await model.ready()
        return model

    yield start
    for model in models:
        await model.close()


@pytest.fixture
def no_endpoint(bench, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
