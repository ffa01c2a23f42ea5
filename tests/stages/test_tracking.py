"""`--wandb`, in W&B's offline mode."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import wandb

from cuebridge.stages.runner import tracking
from support.commands import LATEST, attempt, cuebridge, logged, stages
from support.offline_wandb import OFFLINE, offline_runs

pytestmark = pytest.mark.usefixtures("after_smoke")


@pytest.fixture(autouse=True)
def _offline(tmp_path):
    folders = {f"WANDB_{kind}_DIR": str(tmp_path / kind) for kind in ("CACHE", "CONFIG", "DATA")}
    os.environ.update(OFFLINE | folders)
    yield
    wandb.teardown()


def by_name(folder=LATEST):
    runs = offline_runs(folder)
    named = {run.about.display_name if run.about.job_type != "run" else "": run for run in runs}
    assert len(named) == len(runs)
    return named


def curve(run, key):
    return [(row["iteration"], row[key]) for row in run.history if key in row]


def test_each_stage_is_one_run_of_one_group_on_two_ranks_whether_trained_or_reused():
    changed = ["--stage_c.model.alpha=0.3", "--stage_c.trainer.devices=2"]
    changed.append(f"--store={Path('runs/.store').rename('my #1 %20 store')}")
    cuebridge("run", "smoke", "stage_c", "--wandb", *changed)
    runs, entries = by_name(), stages()
    assert runs.keys() == {"", "stage_a", "stage_b", "stage_c"}
    assert len({run.about.run_group for run in runs.values()}) == 1
    assert {run.exit_code for run in runs.values()} == {0}
    assert runs["stage_c"].config["model"]["init_args"]["alpha"] == 0.3
    assert runs[""].history[-1]["objective"] == entries["stage_c"]["metrics"]["target/val/miou"]
    for name in ("stage_a", "stage_c"):
        run = runs[name]
        assert curve(run, "train/loss") == list(logged(LATEST / name, "train/loss").items())
        assert run.summary["reused"] == (name == "stage_a")
        assert run.summary["target/test/miou"] == entries[name]["metrics"]["target/test/miou"]
        assert len(list(run.files.rglob("panels_*.png"))) == 5

    models = {n: [a for a in run.artifacts if a.type == "model"] for n, run in runs.items()}
    lineage = {name: json.loads(found[0].metadata) for name, found in models.items() if name}
    upstream = {name: lineage[name]["sha256"] for name in ("stage_a", "stage_b")}
    assert lineage["stage_c"]["inputs"] == upstream
    assert all(entry.ref.startswith("file://") for entry in models["stage_c"][0].manifest.contents)


def test_a_stages_tables_and_figures_are_logged():
    cuebridge("run", "smoke", "active", "--wandb")
    runs = by_name()
    assert "active/diverse/episode2/seed0" in runs
    (table,) = runs["active"].files.rglob("curves_csv*.table.json")
    assert json.loads(table.read_text())["data"][0][:3] == ["diverse", "val", 2]
    assert list(runs["active"].files.rglob("curves_png*.png"))


def test_online_a_stage_uses_the_artifacts_of_its_inputs():
    with (
        mock.patch.object(wandb.Run, "offline", False),
        mock.patch.object(wandb.Run, "use_artifact", autospec=True) as use,
    ):
        cuebridge("run", "smoke", "stage_b", "--wandb")
    ((_, artifact),) = (call.args for call in use.call_args_list)
    (made,) = (found for found in by_name()["stage_a"].artifacts if found.type == "model")
    assert (artifact.name, artifact.digest) == (made.name, made.digest)


def test_curves_are_sent_while_a_job_runs_and_each_row_once(monkeypatch):
    monkeypatch.setattr(tracking, "_SECONDS_BETWEEN_LOOKS", 0.01)
    run = mock.Mock()
    monkeypatch.setattr(wandb, "init", lambda **_: run)
    recipe = SimpleNamespace(name="own", settings=dict)
    tracker = tracking.WandbTracker(SimpleNamespace(path=Path(), recipe=recipe))
    Path("metrics.csv").write_text("step,loss,miou\n1,0.5,\n2,0.25,0.75\n3,0.125,\n")
    with tracker.following("stage", Path()):
        deadline = time.monotonic() + 30
        while run.log.call_count < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
    assert [call.args[0] for call in run.log.call_args_list] == [
        {"iteration": 1, "loss": 0.5},
        {"iteration": 2, "loss": 0.25, "miou": 0.75},
    ]


def test_a_failure_is_recorded():
    failing = "--active.strategies=[support.user_code.Repeating]"
    assert attempt("run", "smoke", "active", "--wandb", failing).code == 2
    assert {name: run.exit_code for name, run in by_name().items()} == {
        "": 1,
        "stage_a": 0,
        "stage_b": 0,
        "active/repeating/episode1/seed0": 1,
    }


def test_without_the_flag_a_run_and_a_sweep_do_without_wandb():
    Path("blocked").mkdir()
    Path("blocked/wandb.py").write_text("raise ImportError")
    os.environ["PYTHONPATH"] = os.pathsep.join(["blocked", os.environ["PYTHONPATH"]])
    script = "from cuebridge.cli.main import main; main()"
    sweep = ["sweep", "alpha", "--local", "--recipe=smoke", "--count=1"]
    subprocess.run([sys.executable, "-c", script, *sweep], check=True, timeout=300)
    assert not stages("runs/sweeps/alpha/latest/trial1")["stage_c"]["reused"]


def test_a_run_outlives_a_failure_of_wandb():
    with mock.patch.object(wandb.Run, "log_artifact", side_effect=wandb.Error("no connection")):
        outcome = attempt("run", "smoke", "stage_b", "--wandb")
    assert outcome.code == 0
    assert "W&B has only part of stage_b: no connection" in outcome.error
    assert (LATEST / "report.html").exists()
