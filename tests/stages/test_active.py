"""Active query with held-back labels."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.commands import LATEST, attempt, cuebridge, logged, stages, trained, weights
from support.tiny import same

pytestmark = pytest.mark.usefixtures("after_smoke")
ONE_EPISODE = ["run", "smoke", "active", "--active.episodes=1"]


def episode(method, number, seed=0):
    return LATEST / "active" / method / f"episode{number}/seed{seed}"


def query(folder):
    return json.loads((folder / "query.json").read_text())


def test_each_episode_trains_stage_c_from_stage_b_on_all_labels_so_far():
    first, second = (list(query(episode("diverse", number))) for number in (1, 2))
    assert len({*first, *second}) == 4
    last = episode("diverse", 2).resolve()
    assert (last / "labelled.txt").read_text().split() == first + second
    rated_with = (last / "rate.yaml").read_text()
    assert stages()["active/diverse/episode1/seed0"]["keys"][2] in rated_with
    assert same(weights(LATEST / "active"), weights(last))

    labelled = f"--labelled={first + second}"
    cuebridge("run", "smoke", "stage_c", labelled, "--stage_c.trainer.max_steps=2")
    assert trained() == set()
    assert same(weights(LATEST / "stage_c"), weights(last))


def test_a_study_shares_upstream_stages_and_is_taken_up_where_it_was():
    study = ["--active.strategies=[diverse, random]", "--active.seeds=[0, 1]"]
    printed = cuebridge(*ONE_EPISODE, *study, "--active.baseline={start: 1, limit: 3}")
    methods = ["diverse/episode1", "random/episode1", "baseline/episode1", "baseline/episode2"]
    members = {f"active/{method}/seed{seed}" for method in methods for seed in (0, 1)}
    assert trained() == {"active", *members} - {"active/diverse/episode1/seed0"}
    assert "against random; the baseline needs" in printed
    assert stages()["active/baseline/episode2/seed1"]["title"] == "3 labels"
    assert query(episode("random", 1, 0)) != query(episode("random", 1, 1))
    drawn = (LATEST / "stage_c/labelled.txt").read_text().split()
    assert list(query(episode("random", 1))) == drawn[:2]
    assert len((LATEST / "active/episodes.csv").read_text().splitlines()) == 1 + 2 * len(members)


def test_no_label_is_opened_before_it_is_queried():
    before = weights(episode("diverse", 2))
    labelled = (episode("diverse", 2) / "labelled.txt").read_text().split()
    for mask in Path("runs/.cache/world").glob("camera-*/masks/train*"):
        if mask.stem not in labelled:
            mask.write_text("opening this file is an error")
    for name, entry in stages().items():
        for key in entry["keys"] if name.startswith("active") else []:
            shutil.rmtree(Path("runs/.store", key))
    cuebridge("run", "smoke", "active")
    assert len(trained()) == 3
    assert same(weights(episode("diverse", 2)), before)


@pytest.mark.parametrize("strategy", ["diverse", "support.user_code.Tied"])
def test_two_ranks_write_the_query_of_one_for_an_odd_pool(strategy):
    given = [f"--stage_{s}.checkpoint={LATEST.resolve()}/stage_{s}/model.ckpt" for s in "ab"]
    asked = ["--active.oracle=human", f"--active.strategies=[{strategy}]", "--active.query=3"]
    pool = next(Path("runs/.cache/world").glob("camera-*")) / "images"
    Path("data/train/images").mkdir(parents=True)
    for index in range(7):
        shutil.copy(pool / f"train_0000{index}.png", "data/train/images")
    classes = json.loads((LATEST / "stage_a/scores.json").read_text())["classes"]
    target = f"--datasets.target={{class_path: Folder, root: ., classes: {classes}}}"
    for ranks in (1, 2):
        places = [f"--{option}={option}{ranks}" for option in ("store", "out", "active.folder")]
        devices = f"--stage_c.trainer.devices={ranks}"
        assert attempt(*ONE_EPISODE, *given, *asked, target, *places, devices).code == 3
    one, two = (next(Path(f"out{ranks}").rglob("query.json")) for ranks in (1, 2))
    assert one.read_bytes() == two.read_bytes()
    assert "devices: 2" in two.with_name("rate.yaml").read_text()


def test_a_users_strategy_plugs_in_with_its_arguments():
    own = "--active.strategies=[{class_path: support.user_code.Brightest, channel: 2}]"
    cuebridge(*ONE_EPISODE, own)
    images = Path("runs/.cache/world").glob("camera-*/images/train*")
    bluest = sorted(images, key=lambda path: -np.array(Image.open(path))[..., 2].mean())
    assert list(query(episode("brightest", 1))) == [path.stem for path in bluest[:2]]


def test_another_stage_can_be_the_learner_and_a_given_checkpoint_does_not_stand_in_for_it():
    own = ["--active.model.learning_rate=0.01", "--baseline_finetune.trainer.val_check_interval=3"]
    given = f"--baseline_finetune.checkpoint={LATEST.resolve()}/stage_a/model.ckpt"
    cuebridge(*ONE_EPISODE, "--active.learner=baseline_finetune", given, *own)
    assert logged(episode("diverse", 1), "train/learning_rate")[1] == 0.01
    assert weights(LATEST / "active").keys() == weights(LATEST / "stage_a").keys()
    assert not same(weights(LATEST / "active"), weights(LATEST / "stage_a"))


@pytest.mark.parametrize(
    ("override", "phrase"),
    [
        ("--active.strategies=[entrpy]", "Did you mean 'entropy'"),
        ("--active.strategies=[margin, margin]", "each class once"),
        ("--active.strategies=[support.user_code.Repeating]", "2 different places"),
        ("--active.query=9", "8 labelled training images"),
        ("--active.learner=retouch", "does not train on the labelled subset"),
        ("--active.start=retouch", "has seen target labels"),
        ("--active.learner=cues", "does not train on the labelled subset"),
        ("--active.learner=baseline_oracle", "does not train on the labelled subset"),
        ("--active.start=stage_c", "has seen target labels"),
        ("--active={oracle: human, folder: runs/.store/mine}", "in the store"),
        ("--active={oracle: human, seeds: [0, 1]}", "one strategy and one seed"),
        ("--active={oracle: human, folder: runs/.cache/mine}", "in the cache"),
        ("--active.oracle=human", "0 unlabelled training images"),
    ],
)
def test_bad_settings_are_refused(override, phrase):
    outcome = attempt(*ONE_EPISODE, override)
    assert outcome.code == 2
    assert phrase in outcome.error


def test_a_fault_in_the_learner_shows_before_anything_trains():
    outcome = attempt(*ONE_EPISODE, "--store=empty", "--stage_c.model.alpha=2", "--dry-run")
    assert outcome.code == 2
    assert "alpha must be" in outcome.error
