import json
import os
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import torch

from cuebridge.core.labels import LabelSpace
from cuebridge.lightning_modules.metrics import ImageCounts, class_scores
from cuebridge.lightning_modules.metrics.confusion import count_pairs
from cuebridge.reports.page import write_report
from cuebridge.reports.page.verdict import pooled_scores
from support.commands import attempt, cuebridge, stages
from support.cues import table
from support.folders import write_folder


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(Path(folder, "report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def judged(hits_by_stage, yardsticks=()):
    """The verdict on classifiers that get these images right. The last is the best on test."""
    entries = {}
    for place, (name, hits) in enumerate(hits_by_stage.items()):
        metrics = {"target/val/accuracy": float(np.mean(hits)), "target/test/accuracy": place / 10}
        entry = {"title": "", "reused": False, "seconds": 1, "inputs": [], "metrics": metrics}
        entries[name] = entry | {
            "checkpoint": f"{name}/model.ckpt",
            "yardstick": name in yardsticks,
        }
        images = {"target/val": [[[int(hit)], [1], [1]] for hit in hits]}
        record = {"images": images, "names": {"target/val": list(map(str, range(len(hits))))}}
        Path(name).mkdir(exist_ok=True)
        Path(name, "scores.json").write_text(json.dumps(record))
    Path("results.json").write_text(json.dumps({"format": 1, "recipe": "r", "stages": entries}))
    return write_report(Path())


def test_a_small_but_steady_lead_is_clear_and_the_same_lead_by_chance_is_not():
    rng = np.random.default_rng(0)
    weak = rng.random(200) < 0.5
    strong = weak | (np.arange(200) % 10 == 0)
    assert judged({"strong": strong, "weak": weak}).headline == "Use strong."
    assert Path("best.ckpt").readlink() == Path("strong/model.ckpt")
    unpaired = judged({"strong": rng.permutation(strong), "weak": weak})
    assert unpaired.headline == "Too close to call: strong, weak."


def test_the_leader_must_beat_every_rival_but_no_yardstick():
    hits = {
        name: np.arange(100) % 10 < right for name, right in (("a", 7), ("b", 4), ("oracle", 10))
    }
    assert judged(hits, ["oracle"]).headline == "Use a."
    assert judged(hits | {"twin": hits["a"]}, ["oracle"]).headline == "Too close to call: a, twin."
    assert "too few images" in judged({"a": [1] * 4, "b": [0] * 4}).reason


@pytest.mark.parametrize("images", [5, 8, 12, 60])
def test_equal_models_are_seldom_told_apart(images):
    rng = np.random.default_rng(1)
    verdicts = [judged({name: rng.random(images) < 0.6 for name in "ab"}) for _ in range(60)]
    assert sum(verdict.is_clear for verdict in verdicts) <= 6


def test_a_file_that_the_user_named_best_is_kept():
    Path("best.ckpt").write_text("mine")
    judged({"a": [1] * 9, "b": [0] * 9})
    assert Path("best.ckpt").read_text() == "mine"


def test_a_resample_is_scored_as_a_split_of_those_images_would_be():
    labels, generator = LabelSpace(list("abcd")), torch.Generator().manual_seed(0)
    predictions, truths = torch.randint(3, (2, 3, 50), generator=generator)
    counts = ImageCounts(labels, 3)
    for position in range(3):
        counts.update(predictions[position], truths[position], position)
    expected = class_scores(count_pairs(predictions[[0, 0, 2]], truths[[0, 0, 2]], labels), labels)
    found = pooled_scores(counts.compute().numpy(), np.array([[2.0, 0, 1]]))
    assert found[0] == pytest.approx(expected["miou"])


def test_the_page_shows_every_stage_needs_no_other_file_and_follows_from_the_folder(smoke_run):
    page = Page(smoke_run)
    assert all(name in page.text for name in stages(smoke_run) if "episode" not in name)
    for part in (
        "Best and worst",
        "IoU by class",
        "curves.png",
        "weight_by_class.png",
        "precision_recall.png",
        "rendered",
    ):
        assert part in page.text
    assert all(address.startswith("data:image/") for address in page.addresses)
    assert not {"script", "link"} & set(page.tags)
    assert stages(smoke_run)["baseline_oracle"]["yardstick"]
    assert "yardstick" not in stages(smoke_run)["outlier"]

    shutil.copytree(smoke_run, "moved", symlinks=True, ignore=shutil.ignore_patterns("*.html"))
    cuebridge("report", "moved")
    assert Path("moved/report.html").read_text() == (smoke_run / "report.html").read_text()
    assert "no results.json" in attempt("report", "moved/stage_a").error


def test_names_stay_text_and_a_failed_run_has_a_report_of_what_it_finished():
    classes, names = ["<script>x</script>", "=1+1", "a & $b$"], [f"val/<b>{n}" for n in range(3)]
    write_folder("data/own", ["a", "b", *names], classes=json.dumps({"classes": classes}))
    own = [f"--datasets.{name}={{class_path: Folder, root: own}}" for name in ("source", "target")]
    os.environ["MISHAP"] = "raise 0"
    failing = "--stage_b.trainer.callbacks=[{class_path: support.user_code.Mishap}]"
    assert attempt("run", "smoke", "stage_b", *own, "--labelled=2", failing, "--out=run").code == 1

    page = Page("run")
    assert all(text in page.text for text in (*classes, "<b>", "The run is unfinished"))
    assert "script" not in page.tags
    assert {row["of"] for row in table("run/scores.csv")} == {"", classes[0], "'=1+1", classes[2]}
    extremes = json.loads(Path("run/stage_a/extremes.json").read_text())
    assert extremes["best"][0]["score"] > extremes["worst"][0]["score"]
