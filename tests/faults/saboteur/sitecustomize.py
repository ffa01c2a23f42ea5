"""Sends signals from inside a run, at exact moments. Python imports this from PYTHONPATH.

A moment is the nth event of a kind within a stage, over all of the run's processes. The folder
`sabotage` holds `plan.json`, a file that counts each kind, and `struck`, which lists what was done.
"""

import json
import os
import signal
import sys
from pathlib import Path

FOLDER = Path("sabotage").absolute()
PLAN = json.loads((FOLDER / "plan.json").read_text())


def kind_of(event, arguments):
    path = str(arguments[1] if event == "os.rename" else arguments[0])
    if event == "open":
        return "training" if "/decoded/" in path and "RANK" in os.environ else None
    if event == "os.chmod" or (event == "os.rename" and Path(path).parent.name == ".store"):
        return "publishing"
    if event == "os.remove":
        return "publishing" if path.endswith("resume.ckpt") else None
    if "/.store/" in path and path.endswith(".ckpt"):
        return "checkpoint"
    return "dataset" if any(f"/{p}/" in path for p in ("redrawn", "mosaics", "dataset")) else None


def watch(event, arguments):
    if event not in ("open", "os.rename", "os.chmod", "os.remove"):
        return
    if event == "os.rename" and str(arguments[1]).endswith("/running"):
        stage = Path(*Path(arguments[1]).parts[3:-1])  # after runs/smoke/<run>
        (FOLDER / "stage").write_text(".".join(stage.parts))
    elif (kind := kind_of(event, arguments)) and (FOLDER / "stage").exists():
        place = f"{(FOLDER / 'stage').read_text()} {kind}"
        with (FOLDER / "counts" / place).open("ab", buffering=0) as counter:
            counter.write(b".")
            moment = f"{place} {counter.tell()}"
        if moment in PLAN:
            strike(moment, *PLAN[moment])


def strike(moment, name, victim):
    with (FOLDER / "struck").open("a") as struck:
        print(moment, file=struck)
    runner, number = os.getsid(0), signal.Signals[name]
    if victim == "group":
        os.killpg(runner, number)
    else:
        os.kill(runner if victim == "runner" else rank, number)


def note_rank():
    """The server that ranks are forked from has no RANK, and a loader worker has its rank's."""
    global rank
    if "RANK" not in os.environ:
        rank = os.getpid()


rank = os.getpid()
os.register_at_fork(after_in_child=note_rank)
sys.addaudithook(watch)
