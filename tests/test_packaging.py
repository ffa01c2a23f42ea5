import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.commands import EXECUTABLE, REPOSITORY

PACKAGES = [path.parent.name for path in REPOSITORY.glob("*/__init__.py")]


def test_the_wheel_holds_every_source_file_and_recipe():
    for package in PACKAGES:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / package, package, ignore=ignore)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, name)
    tree = {f"cuebridge/{p}" for name in PACKAGES for p in Path(name).rglob("*") if p.is_file()}

    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-P", "-c", build], check=True, capture_output=True)
    (wheel,) = Path("dist").glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name} == tree


@pytest.mark.parametrize("command", [[], ["run"], ["import"]])
def test_help_does_not_import_torch(command):
    python = [sys.executable, "-X", "importtime", EXECUTABLE, *command, "--help"]
    done = subprocess.run(python, check=True, capture_output=True, text=True)
    assert "usage: cuebridge" in done.stdout
    assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def make(*arguments):
    # `-o` takes the environment that runs these tests as installed.
    venv = Path(sys.executable).parents[1]
    command = ["make", "-f", REPOSITORY / "Makefile", f"VENV={venv}", "-o", venv / ".installed"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


def test_make_runs_a_stage_alone_and_fails_when_it_does():
    assert make("stage-b", "RECIPE=smoke", "ARGS=--out=run").returncode == 0
    assert Path("run/stage_b/model.ckpt").exists()
    failed = make("stage-c", "RECIPE=smoke", "ARGS=--stage_c.model.alpha=2")
    assert failed.returncode != 0
    assert "alpha must be from 0 to 1" in failed.stderr
