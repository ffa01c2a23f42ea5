import errno
import fcntl

import pytest

from cuebridge.stages.runner.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", tmp_path / "cache")


def test_an_attempt_is_invisible_until_published_and_passes_to_the_next(store):
    (store.begin("key") / "part").write_text("half")
    assert store.find("key") is None
    attempt = store.begin("key")
    assert (attempt / "part").read_text() == "half"
    store.publish("key", attempt, 1.0)
    assert list(store.find("key").digests) == ["part"]
    assert store.attempts("key") == []


def test_without_locks_the_first_published_attempt_stays_whole(store, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    for text in ("first", "second"):
        with store.lock("key", on_wait=pytest.fail):
            attempt = store.begin("key")
            (attempt / "result").write_text(text)
            assert (store.publish("key", attempt, 1.0) / "result").read_text() == "first"
