"""The manual's examples work as they are printed."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from support.commands import LATEST, REPOSITORY, TINY_EXPERT, cuebridge, stages, trained
from support.folders import pixels, write_tutorial_folders
from support.tiny import save_image

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.usefixtures("after_smoke")
@pytest.mark.parametrize(
    "page", ["active.md", "cues.md", "outliers.md", "recipes.md", "runs.md", "sweeps.md"]
)
def test_the_commands_run(page):
    for code in blocks(page, "python"):
        if code.startswith("# my_"):
            Path(code.split()[1]).write_text(code)
    lines = "".join(blocks(page, "sh")).splitlines()
    assert lines
    for line in lines:
        _, command, *arguments = shlex.split(line, comments=True)
        assert ("Writing to" in cuebridge(command, *arguments)) == (command != "store")


@pytest.mark.usefixtures("after_smoke")
@pytest.mark.parametrize("page", ["outliers.md", "deploy.md"])
def test_the_prediction_example_runs(page):
    names = {}
    exec(blocks(page, "python")[0], names)
    assert names["mask"].shape == (360, 480)


@pytest.mark.long
def test_the_tutorial_leads_from_folders_to_onnx_in_five_commands():
    write_tutorial_folders()
    Path("sim/classes.yaml").write_text(blocks("tutorial.md", "yaml")[0])
    (commands,) = blocks("tutorial.md", "sh")
    assert len(commands.splitlines()) <= 5
    for _, command, *arguments in map(shlex.split, commands.splitlines()):
        cuebridge(command, *arguments, *["--trainer.max_steps=2", TINY_EXPERT] * (command == "run"))
    names = {}
    exec(blocks("tutorial.md", "python")[0], names)
    assert (names["masks"][0] == pixels("predictions/drive1/0001.png")).mean() >= 0.999


def test_the_example_stage_and_format_plug_in():
    for code in blocks("architecture.md", "python"):
        Path(code.split()[1]).write_text(code)
    for split in ("train", "test"):
        save_image(Path("data/yard", split, "a.jpg"), np.zeros((32, 32, 3), np.uint8))
        save_image(Path("data/yard", split, "a.png"), np.eye(32, dtype=np.uint8) + 1)
    yard = "{class_path: my_formats.Yard, root: yard}"
    size = "--size={class_path: my_stages.Size, of: stage_a}"
    cuebridge(
        "run", "smoke", "size", size, f"--datasets.source={yard}", f"--datasets.target={yard}"
    )

    assert trained() == {"stage_a", "size"}
    assert "target/test/iou/pallet" in stages()["stage_a"]["metrics"]
    measured = int((LATEST / "size/size.csv").read_text().split()[1])
    assert measured == (LATEST / "stage_a/model.ckpt").stat().st_size
