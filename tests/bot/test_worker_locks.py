import pytest

from bot.worker_locks import AlreadyRunning, hold_worker


def test_a_name_is_held_by_one_worker_and_then_free_again(tmp_path):
    with hold_worker(tmp_path, "chat", only_one=False) as first:
        with hold_worker(tmp_path, "chat", only_one=False) as second:
            assert first != second
        with pytest.raises(AlreadyRunning), hold_worker(tmp_path, "chat", only_one=True):
            pass
    with hold_worker(tmp_path, "chat", only_one=True) as again:
        assert again == first
