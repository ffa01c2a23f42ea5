import shutil
from pathlib import Path

import pytest

from cuebridge.stages.runner.store import Store
from support.commands import attempt, cuebridge, stages, trained

STORE = Store(Path("runs/.store"), Path("runs/.cache"))


def run(text, out):
    """Two jobs, of which all runs share the first."""
    Path("mine.yaml").write_text(
        "first: {class_path: support.user_code.Derive, text: shared}\n"
        f"second: {{class_path: support.user_code.Derive, text: {text}, upstream: first}}\n"
    )
    cuebridge("run", "mine.yaml", "--out", out)
    return stages(out)["second"]["keys"][0]


def stored():
    return {path.name for path in STORE.root.glob("write-*")}


@pytest.fixture
def orphan():
    run("kept", "elsewhere/kept")
    key = run("dropped", "elsewhere/dropped")
    shutil.rmtree("elsewhere/dropped")
    return key


def test_prune_shows_first_and_then_removes_only_what_no_run_refers_to(orphan):
    before = stored()
    assert "elsewhere/kept" in cuebridge("store", "list")
    shown = cuebridge("store", "prune")
    assert {key for key in before if key in shown} == {orphan}
    assert stored() == before
    assert "Removed 1 job" in cuebridge("store", "prune", "--yes")
    assert stored() == before - {orphan}
    run("kept", "again")
    assert trained("again") == set()


def test_a_renamed_run_and_a_moved_project_keep_their_jobs(monkeypatch):
    run("renamed", "runs/mine/first")
    run("moved", "elsewhere/second")
    Path("runs/mine/first").rename("runs/mine/the good one")
    Path("project").mkdir()
    for folder in ("runs", "elsewhere"):
        shutil.move(folder, "project")
    monkeypatch.chdir("project")
    cuebridge("store", "prune", "--yes")
    assert len(stored()) == 3


def test_what_a_runner_or_a_rank_holds_stays_although_its_run_is_gone(orphan):
    with STORE.claiming(Path("deleted")) as claim:
        claim(orphan)
        cuebridge("store", "prune", "--yes")
    with STORE.lock(orphan, pytest.fail):
        cuebridge("store", "prune", "--yes")
    assert orphan in stored()


def test_an_unfinished_attempt_stays_for_as_long_as_its_run():
    Path("stopped").mkdir()
    with STORE.claiming(Path("stopped")) as claim:
        claim("train-1")
        attempt_folder = STORE.begin("train-1")
    cuebridge("store", "prune", "--yes")
    assert attempt_folder.exists()
    Path("stopped").rmdir()
    assert "train-1 (unfinished)" in cuebridge("store", "prune", "--yes")
    assert not attempt_folder.exists()


def test_a_folder_that_is_no_store_is_left_alone():
    Path("mine/partial/work").mkdir(parents=True)
    outcome = attempt("store", "prune", "--yes", "--store=mine")
    assert (outcome.code, Path("mine/partial/work").exists()) == (2, True)
    assert "not a store" in outcome.error


def test_a_store_that_moved_to_another_disk_keeps_the_jobs_of_its_runs(orphan):
    before = stored()
    Path("big/disk").mkdir(parents=True)
    STORE.root.symlink_to(STORE.root.rename("big/disk/store").absolute())
    cuebridge("store", "prune", "--yes")
    assert stored() == before - {orphan}


def test_a_run_that_this_user_may_not_look_at_keeps_its_jobs(orphan, monkeypatch):
    def private(path, stat=Path.stat, **options):
        if path.name == "dropped":
            raise PermissionError
        return stat(path, **options)

    monkeypatch.setattr(Path, "stat", private)
    cuebridge("store", "prune", "--yes")
    assert orphan in stored()
