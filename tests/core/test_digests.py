import os
from pathlib import Path

from cuebridge.core import digests
from cuebridge.core.digests import DigestCache


def test_a_file_is_hashed_again_only_when_it_changes(monkeypatch, tmp_path):
    monkeypatch.setattr(digests, "_SETTLING_SECONDS", -1)
    hashed = []
    real = digests.file_digest
    monkeypatch.setattr(digests, "file_digest", lambda path: hashed.append(path) or real(path))
    path = Path("mask")
    path.write_text("old")
    before = DigestCache(tmp_path).of([path])
    assert DigestCache(tmp_path).of([path]) == before
    assert len(hashed) == 1

    # As `cp -p` leaves it: another file with the same size and modification time.
    stat = path.stat()
    while path.stat().st_ctime_ns == stat.st_ctime_ns:
        path.write_text("new")
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert DigestCache(tmp_path).of([path]) != before
