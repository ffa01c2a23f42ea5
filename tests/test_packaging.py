import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import EXECUTABLE, REPOSITORY

PACKAGES = [path.parent.name for path in REPOSITORY.glob("*/__init__.py")]
OWN_CALLBACKS = """
import inspect, pathlib, lightning

class WhereFrom(lightning.Callback):
    def on_train_start(self, trainer, module):
        pathlib.Path("origin.txt").write_text(inspect.getfile(type(module)))
"""


@pytest.fixture
def checkout():
    """A copy of what git would have, as a repository of its own."""
    for package in PACKAGES:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / package, Path("clone", package), ignore=ignore)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, Path("clone", name))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run(["git", "-C", "clone", *command], check=True, capture_output=True)
    return Path("clone").absolute()


def pip(*arguments):
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run(
        [sys.executable, "-m", "pip", *arguments, *offline], check=True, capture_output=True
    )


@pytest.mark.usefixtures("after_smoke")
@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.long
def test_an_installed_copy_is_whole_and_runs_beside_a_callbacks_file_of_the_users(checkout, origin):
    tree = {
        p.relative_to(checkout)
        for name in PACKAGES
        for p in (checkout / name).rglob("*")
        if p.is_file()
    }
    if origin == "wheel":
        pip("wheel", checkout, "--wheel-dir=dist")
    source = next(Path("dist").glob("*.whl")) if origin == "wheel" else f"git+{checkout.as_uri()}"
    pip("install", source, "--target=site", "--no-compile")
    shutil.rmtree(checkout)
    site = Path("site").absolute()
    assert {
        p.relative_to(site / "cuebridge") for p in site.glob("cuebridge/**/*") if p.is_file()
    } == tree

    Path("callbacks.py").write_text(OWN_CALLBACKS)
    own = "--baseline_oracle.trainer.callbacks=[{class_path: callbacks.WhereFrom}]"
    command = [site / "bin/cuebridge", "run", "smoke", own]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(site)}
    )
    assert done.returncode == 0, done.stderr
    assert Path(Path("origin.txt").read_text()).is_relative_to(site)


@pytest.mark.parametrize("command", [[], ["run"], ["import"], ["predict"], ["data", "check"]])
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


@pytest.mark.long
def test_make_runs_a_stage_alone_and_fails_when_it_does():
    assert make("stage-b", "RECIPE=smoke", "ARGS=--out=run").returncode == 0
    assert Path("run/stage_b/model.ckpt").exists()
    failed = make("stage-c", "RECIPE=smoke", "ARGS=--stage_c.model.alpha=2")
    assert failed.returncode != 0
    assert "alpha must be from 0 to 1" in failed.stderr
