import json
from pathlib import Path

import numpy as np
import pytest

from cuebridge.core.text import read_yaml
from cuebridge.stages.runner.recipe import Recipe
from support.commands import TINY_EXPERT, attempt, cuebridge, stages
from support.folders import CLASS_FILE, NAMES, pixels, scene, write_folder
from support.tiny import save_image, write_class_folders

CHECK = ["data", "check", "--format=folder", "--root=own"]
INIT = ["init", "--source=sim", "--target=camera"]


def test_the_check_counts_and_draws_what_a_folder_holds():
    write_folder("own", "abc", masked="ab")
    record = json.loads(cuebridge(*CHECK, "--json"))
    counts = np.bincount(np.r_[scene(0)[1], scene(1)[1]].ravel()).tolist()
    assert (record["images"], record["labelled"], record["sizes"]) == (3, 2, {"48x36": 3})
    assert record["class_pixels"] == dict(zip(NAMES, counts, strict=True))
    assert pixels(record["contact_sheet"]).std() > 10
    assert f"{counts[1]:,}" in cuebridge(*CHECK)


def test_every_faulty_file_is_listed_at_once():
    write_folder("own", ["fine", "strange", "small", "cut", "twice", "val/blank"])
    save_image(Path("own/masks/strange.png"), scene()[1] + 40)
    save_image(Path("own/masks/small.png"), scene()[1][:30])
    save_image(Path("own/masks/orphan.png"), scene()[1])
    save_image(Path("own/masks/val/blank.png"), np.full((36, 48), 255, np.uint8))
    save_image(Path("own/images/twice.jpg"), scene(9)[0])
    save_image(Path("own/images/test/copy.bmp"), scene(0)[0])
    Path("own/test.txt").write_text("absent")
    for cut in (Path("own/images/cut.png"), Path("own/masks/cut.png")):
        cut.write_bytes(cut.read_bytes()[:70])

    outcome = attempt(*CHECK, "--json")
    faults = json.loads(outcome.out)["faults"]
    phrases = [
        "strange.png holds the ids 40, 41, 42", "small.png is 48x30", "orphan.png belongs to no",
        "Every pixel is void in", "twice.png share a name", "copy.bmp in test is the same image as",
        "names 'absent'", "images/cut.png", "masks/cut.png",
    ]  # fmt: skip
    assert (outcome.code, len(faults)) == (2, len(phrases))
    assert [phrase for phrase in phrases if phrase not in outcome.error] == []


def test_a_folder_with_no_labels_at_all_is_sound_and_an_empty_one_is_not():
    write_folder("own", "ab", masked=(), classes=None)
    assert json.loads(cuebridge(*CHECK, "--json"))["class_pixels"] == {}
    outcome = attempt("data", "check", "--root=own/images")
    assert (outcome.code, "has no image. The Folder layout is" in outcome.error) == (2, True)


def initialised(*options):
    printed = cuebridge(*INIT, *options)
    return Recipe.load("recipe.yaml", [], {}, Path(), Path("cache")), printed


@pytest.mark.parametrize(
    ("names", "stretch"),
    [
        ([f"d{d}/{f}" for d in range(4) for f in range(3)], None),
        ([f"img_{5 * n}" for n in range(12)], 5),
        (["a", "b"], None),
    ],
)
def test_init_holds_out_some_labels_and_keeps_some(names, stretch):
    write_folder("sim", "ab")
    write_folder("camera", names)
    target = initialised()[0].dataset("target")
    assert len(target.labelled("val")) == max(len(names) // 4, 1)
    assert target.layout.shares.stretch == stretch


def test_init_matches_classes_keeps_them_as_text_and_replaces_no_file():
    write_folder("sim", "ab", classes="classes: [Road_Line, 'no', '{{ x }}: #1', extra]")
    write_folder("camera", "ab", classes="classes: ['{{ x }}: #1', road line, 'no', bus]")
    recipe, printed = initialised()
    assert recipe.labels.names == ["{{ x }}: #1", "road line", "no"]
    assert recipe.dataset("source").classes == recipe.labels.names
    assert "Only the target has bus" in printed
    assert "recipe.yaml exists" in attempt(*INIT).error


def test_init_for_a_target_without_masks_leaves_the_labelled_stages_ready_to_uncomment():
    write_folder("sim", "ab")
    write_folder("camera", "abcdef", masked=(), classes=None)
    assert list(initialised()[0].stages) == ["stage_a", "stage_d"]
    assert "The target has 6 training images, 0 of them labelled" in " ".join(
        Path("recipe.yaml").read_text().replace("#", "").split()
    )
    head, _, tail = Path("recipe.yaml").read_text().partition("# baseline_finetune")
    lines = (line.removeprefix("#").removeprefix(" ") for line in tail.splitlines()[1:])
    Path("recipe.yaml").write_text("\n".join([head, "baseline_finetune:", *lines]))
    assert list(read_yaml(Path("recipe.yaml")))[-3:] == ["baseline_finetune", "retouch", "active"]
    assert "each episode" in cuebridge(
        "run", "recipe.yaml", "active", "--active.query=2", "--dry-run", TINY_EXPERT
    )


def test_inits_recipe_for_class_folders_runs_and_its_model_predicts_a_table():
    write_class_folders(Path(), ["=cat", "dog"])
    formats = [f"--{side}-format=class_folders" for side in ("source", "target")]
    cuebridge("init", "--source=pacs/sketch", "--target=pacs/photo", *formats)
    cuebridge("run", "recipe.yaml", "--trainer.max_steps=1", "--data.batch_size=2", "--out=run")
    assert "target/test/accuracy" in stages("run")["stage_c"]["metrics"]
    cuebridge("predict", "run/best.ckpt", "pacs/photo/test", "--out=out")
    heading, *rows = (line.split(",") for line in Path("out/predictions.csv").read_text().split())
    assert (heading, len(rows)) == (["file", "class", "confidence"], 2)
    assert {row[1] for row in rows} <= {"'=cat", "dog"}


def test_a_run_refuses_void_masks_and_warns_of_a_misnamed_one():
    write_folder("sim", "ab", classes=CLASS_FILE)
    write_folder("camera", "ab")
    initialised()
    save_image(Path("camera/masks/c_mask.png"), scene()[1])
    assert (
        "has no image for"
        in attempt("run", "recipe.yaml", "stage_a", "--dry-run", TINY_EXPERT).error
    )
    for name in "ab":
        save_image(Path(f"sim/masks/{name}.png"), np.full((36, 48), 255, np.uint8))
    assert "Every pixel is void" in attempt("run", "recipe.yaml", "--dry-run", TINY_EXPERT).error


def test_masks_of_one_class_and_255_are_refused_by_the_check_and_by_a_run():
    write_folder("sim", "ab")
    write_folder("camera", "ab")
    initialised()
    for name in "ab":
        save_image(Path(f"sim/masks/{name}.png"), 255 * (scene()[1] == 1).astype(np.uint8))
    for command in (
        ["data", "check", "--root=sim"],
        ["run", "recipe.yaml", "--dry-run", TINY_EXPERT],
    ):
        assert "hold only void and road" in attempt(*command).error
