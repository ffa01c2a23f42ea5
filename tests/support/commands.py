"""Running the command line and reading what it leaves."""

import csv
import fcntl
import io
import json
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from cuebridge.cli.main import main
from cuebridge.core.checkpoint import Checkpoint
from cuebridge.core.digests import file_digest

EXECUTABLE = str(Path(sys.executable).with_name("cuebridge"))
REPOSITORY = Path(__file__).parents[2]
LATEST = Path("runs/smoke/latest")
# Trains stage c anew, and does what the variable MISHAP says.
MISHAP_RUN = ["run", "smoke", "stage_c", "--stage_c.trainer.callbacks=[support.user_code.Mishap]"]

# Shrinks a shipped recipe for real data to the tiny files of the tests.
TINY = [
    "--labelled=2",
    "--trainer.max_steps=2",
    "--data.batch_size=2",
    "--data.augmentation.crop=[32, 32]",
]
# Spares a recipe from `init` its download.
TINY_EXPERT = "--stage_a.model.network={backbone: test_resnet, pretrained: false}"


class Outcome(NamedTuple):
    code: int
    out: str
    error: str


def attempt(*arguments):
    """Run the command in this process. Training still gets processes of its own."""
    out, error, code = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(error):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return Outcome(code, out.getvalue(), error.getvalue())


def cuebridge(*arguments):
    outcome = attempt(*arguments)
    assert outcome.code == 0, outcome.error
    return outcome.out


def stages(folder=LATEST):
    return json.loads((Path(folder) / "results.json").read_text())["stages"]


def trained(folder=LATEST):
    return {name for name, entry in stages(folder).items() if not entry["reused"]}


def weights(stage_folder):
    return Checkpoint.read(Path(stage_folder) / "model.ckpt").state_dict


def logged(stage_folder, column):
    """A column of the CSV log, by iteration."""
    with (Path(stage_folder) / "metrics.csv").open() as file:
        return {int(row["step"]): float(row[column]) for row in csv.DictReader(file) if row[column]}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_unlocked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def contents(folder):
    return {path: file_digest(path) for path in Path(folder).rglob("*") if path.is_file()}
