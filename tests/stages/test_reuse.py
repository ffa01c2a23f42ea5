"""What a second run trains, and what it leaves alone."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from support.commands import LATEST, attempt, contents, cuebridge, logged, stages, trained
from support.tiny import save_image

pytestmark = pytest.mark.usefixtures("after_smoke")
BASELINES = {"baseline_scratch", "baseline_finetune", "baseline_oracle"}
ADAPTATION = ["stage_a", "stage_b", "stage_c", *sorted(BASELINES)]


def would_train(*overrides, wanted=ADAPTATION):
    plan = cuebridge("run", "smoke", *wanted, "--dry-run", *overrides)
    return {line.split()[0] for line in plan.splitlines() if "train," in line}


def change_target_mask(name):
    (mask,) = Path("runs/.cache/world").glob(f"camera-*/masks/{name}.png")
    save_image(mask, np.ones((32, 48), np.uint8))


def test_a_run_records_each_stage():
    results = json.loads((LATEST / "results.json").read_text())
    assert (results["format"], results["recipe"]) == (1, "smoke")
    assert trained() == set(stages()) > {*ADAPTATION, "cues", "fusion"}
    for name in (*ADAPTATION, "cues/SRGB/seed0", "fusion"):
        entry = stages()[name]
        assert 0 <= entry["metrics"]["target/test/miou"] <= 1
        assert entry["checkpoint"] == f"{name}/model.ckpt"
        assert (LATEST / entry["checkpoint"]).stat().st_mode & 0o222 == 0
        assert {"config.yaml", "metrics.csv", "panels"} <= {
            p.name for p in (LATEST / name).iterdir()
        }
    assert not list(Path("runs").rglob("resume.ckpt"))


def test_all_methods_get_the_same_saved_subset():
    users = ("stage_c", "stage_d", "baseline_scratch", "baseline_finetune")
    (subset,) = {(LATEST / name / "labelled.txt").read_text() for name in users}
    assert len(subset.split()) == 3


def test_the_same_command_trains_nothing_and_closes_with_the_table():
    before, store = stages(), contents("runs/.store")
    printed = cuebridge("run", "smoke")
    assert trained() == set()
    assert {p.parent.name for p, _ in contents("runs/.store").items() ^ store.items()} == {"claims"}
    for name in (*ADAPTATION, "fusion"):
        score = f"{100 * before[name]['metrics']['target/test/miou']:.1f}"
        assert any(name in line and score in line for line in printed.splitlines())


def test_the_saved_recipe_gives_the_same_run():
    assert "train," not in cuebridge("run", LATEST / "recipe.yaml", "--dry-run")


def test_another_alpha_trains_only_stage_c_with_that_alpha_in_a_new_folder():
    earlier = LATEST.resolve()
    before = contents(earlier)
    cuebridge("run", "smoke", "stage_c", "--stage_c.model.alpha=0.5")

    assert trained() == {"stage_c"}
    assert set(stages()) >= BASELINES, "finished stages stand beside the wanted one"
    terms = ("to_source", "adversarial", "task")
    mixed, adversarial, task = (logged(LATEST / "stage_c", f"train/{term}") for term in terms)
    assert mixed == pytest.approx({i: (adversarial[i] + task[i]) / 2 for i in (1, 2, 3, 4)})
    assert LATEST.resolve() != earlier
    assert contents(earlier) == before


def test_a_corrected_mask_retrains_only_what_learnt_from_it():
    change_target_mask((LATEST / "stage_c/labelled.txt").read_text().split()[0])
    assert would_train() == {"stage_c", *BASELINES}


def test_a_corrected_validation_mask_is_scored_without_training():
    before = stages()["stage_c"]["metrics"]
    change_target_mask("val_00000")
    cuebridge("run", "smoke", "stage_c")
    after = stages()["stage_c"]["metrics"]
    assert trained() == set()
    assert after["target/val/accuracy"] != before["target/val/accuracy"]
    assert after["target/test/accuracy"] == before["target/test/accuracy"]


def test_validation_labels_are_in_the_key_once_they_choose_the_weights():
    cuebridge("run", "smoke", "stage_c", "--stage_c.keep=best")
    change_target_mask("val_00000")
    assert would_train("--stage_c.keep=best") == {"stage_c"}


@pytest.mark.parametrize(
    ("override", "retrained"),
    [
        ("--stage_a.model.learning_rate=0.01", {"stage_a", "stage_c", "baseline_finetune"}),
        ("--stage_a.model.network.architecture=unetplusplus", {"stage_a", "stage_c", *BASELINES}),
        ("--stage_b.model.cyclegan.generator.blocks=2", {"stage_b", "stage_c"}),
        ("--labelled=4", {"stage_c", "baseline_scratch", "baseline_finetune"}),
        ("--stage_c.trainer.precision=bf16-mixed", {"stage_c"}),
        ("--stage_c.data.augmentation.flip=false", {"stage_c"}),
        ("--stage_c.trainer.callbacks=[{class_path: support.user_code.Mishap}]", {"stage_c"}),
        ("--seed=1", {"stage_a", "stage_b", "stage_c", *BASELINES}),
    ],
)
def test_a_change_retrains_exactly_what_it_affects(override, retrained):
    assert would_train(override) == retrained


def test_moved_data_placement_logging_and_restated_defaults_retrain_nothing():
    shutil.move("runs/.cache", "elsewhere")
    harmless = [
        "--cache-dir=elsewhere",
        "--trainer.devices=2",
        "--trainer.log_every_n_steps=3",
        "--trainer.val_check_interval=1",
        "--data.workers=1",
        "--resume_seconds=5",
        "--stage_c.model.init_args.task_scale=1",
        "--stage_b.model.learning_rate=2e-4",
    ]
    assert would_train(*harmless, wanted=[]) == set()


def test_a_dry_run_writes_no_run_and_no_stage():
    before = contents("runs/.store"), set(Path("runs/smoke").iterdir())
    assert would_train("--seed=1")
    assert (contents("runs/.store"), set(Path("runs/smoke").iterdir())) == before


def test_out_is_never_overwritten_by_another_run():
    cuebridge("run", "smoke", "stage_c", "--out", "mine")
    cuebridge("run", "smoke", "baselines", "--out", "mine")
    before = contents("mine")
    outcome = attempt("run", "smoke", "--out", "mine", "--stage_c.model.alpha=0.5")
    assert (outcome.code, contents("mine")) == (2, before)
    assert "stage_c had other settings" in outcome.error


def test_existing_checkpoints_stand_in_for_upstream_stages():
    given = [f"--{name}.checkpoint={LATEST / name}/model.ckpt" for name in ("stage_a", "stage_b")]
    expected = (LATEST / "stage_c/model.ckpt").read_bytes()
    cuebridge("run", "smoke", "stage_c", *given, "--store=empty", "--out=given")
    assert trained("given") == {"stage_c"}
    assert Path("given/stage_c/model.ckpt").read_bytes() == expected


def test_a_reused_cyclegan_is_scored_with_the_new_expert_and_says_whose_logs_it_shows():
    note, before = LATEST / "stage_b/earlier-expert.txt", stages()["stage_b"]["metrics"]
    assert not note.exists()
    cuebridge("run", "smoke", "stage_b", "--stage_a.model.learning_rate=0.1")
    assert trained() == {"stage_a"}
    assert stages()["stage_b"]["metrics"] != before
    assert note.exists()


def test_a_cyclegan_whose_callback_may_heed_the_expert_is_not_reused_under_another():
    command = ["run", "smoke", "stage_b", "--stage_b.trainer.callbacks=[support.user_code.Mishap]"]
    cuebridge(*command)
    cuebridge(*command, "--stage_a.model.learning_rate=0.1")
    assert trained() == {"stage_a", "stage_b"}


def test_a_changed_file_in_the_store_is_refused():
    stored = Path("runs/.store", stages()["stage_a"]["keys"][0], "model.ckpt")
    stored.chmod(0o644)
    stored.write_bytes(stored.read_bytes()[:-1])
    outcome = attempt("run", "smoke")
    assert outcome.code == 2
    assert f"Delete {stored.parent.absolute()}" in outcome.error


def test_a_tilde_in_a_path_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    given = f"--stage_a.checkpoint=~/{LATEST}/stage_a/model.ckpt"
    cuebridge("run", "smoke", "stage_a", given, "--out=~/mine", "--store=~/runs/.store")
    assert stages("mine")["stage_a"]["metrics"]
    assert not Path("~").exists()
