"""A full disk, a read-only store and damaged files are explained, and cost no finished work."""

import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

from cuebridge.core.files import bytes_under
from cuebridge.stages.runner.store import Store
from support.commands import (
    EXECUTABLE,
    LATEST,
    MISHAP_RUN,
    attempt,
    contents,
    cuebridge,
    trained,
    weights,
)
from support.tiny import same

pytestmark = pytest.mark.usefixtures("after_smoke")
STORE = Path("runs/.store")


def finished_work():
    return {path: digest for job in STORE.glob("*-*") for path, digest in contents(job).items()}


def test_a_full_disk(smoke_run, monkeypatch):
    monkeypatch.setenv("MISHAP", "SIGTERM 1")
    assert attempt(*MISHAP_RUN).code == 143
    monkeypatch.delenv("MISHAP")
    (resume,) = STORE.glob("partial/*/resume.ckpt")
    saved, before = resume.read_bytes(), finished_work()

    def no_room_for_another():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) - 1000,) * 2)

    full = subprocess.run(
        [EXECUTABLE, *MISHAP_RUN], preexec_fn=no_room_for_another, capture_output=True, text=True
    )
    assert full.returncode == 1
    assert re.search(r"There is no room to write \S*\.store\S*resume.ckpt", full.stderr)
    assert "Traceback" not in full.stderr
    assert [path.read_bytes() for path in STORE.glob("partial/*/resume.ckpt")] == [saved]
    assert finished_work() == before
    cuebridge(*MISHAP_RUN)
    assert same(weights(LATEST / "stage_c"), weights(smoke_run / "stage_c"))


def test_a_read_only_store_serves_what_it_has_and_refuses_the_rest():
    subprocess.run(["chmod", "-R", "a-w", STORE], check=True)
    as_a_mortal = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    before, command = contents(STORE), [*as_a_mortal, EXECUTABLE]
    try:
        subprocess.run([*command, *MISHAP_RUN[:3]], check=True)
        refused = subprocess.run([*command, *MISHAP_RUN], capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", STORE], check=True)
    assert refused.returncode == 2
    assert re.search(r"Cannot use .*\.store.*: Permission denied", refused.stderr)
    assert contents(STORE) == before


def test_a_damaged_resume_checkpoint_is_refused(monkeypatch):
    monkeypatch.setenv("MISHAP", "SIGTERM 1")
    assert attempt(*MISHAP_RUN).code == 143
    (resume,) = STORE.glob("partial/*/resume.ckpt")
    whole = bytearray(resume.read_bytes())
    whole[len(whole) // 2 : len(whole) // 2 + 256] = bytes(range(256))
    for damaged in (whole, whole[:-100]):
        next(STORE.glob("partial/*/resume.ckpt")).write_bytes(damaged)
        failed = subprocess.run([EXECUTABLE, *MISHAP_RUN], capture_output=True, text=True)
        assert failed.returncode == 2
        assert "resume.ckpt is damaged" in failed.stderr


def test_a_stage_that_was_stopped_while_being_published_is_not_trained_again(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Store, "publish", interrupted)
        assert attempt(*MISHAP_RUN).code == 130
    cuebridge(*MISHAP_RUN)
    assert trained() == {"stage_c"}
    assert Path("iterations.txt").read_text().split() == ["0", "1", "2", "3"]


def test_a_dry_run_foresees_the_size_of_the_store():
    printed = " ".join(cuebridge("run", "smoke", "--dry-run", "--store=empty").split())
    megabytes = float(re.search(r"needs about ([\d.]+) MB", printed)[1])
    assert 1 < megabytes * 1e6 / bytes_under(STORE) < 4
