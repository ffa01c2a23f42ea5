"""Every stage is stopped at seeded moments, and still ends as if it had never been."""

import json
import os
import random
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from support.commands import EXECUTABLE, LATEST, contents, stages, wait_until

SIGNALS = ["SIGKILL", "SIGTERM", "SIGINT"]
VICTIMS = ["rank", "runner", "group"]
LAYOUTS = [(1, 2), (2, 0), (1, 0)]
"""Ranks, and loader workers for each."""


class Sabotage:
    def __init__(self, folder, ranks, workers, plan):
        self.folder, self.notes = folder, folder / "sabotage"
        self.settings = [f"--trainer.devices={ranks}", f"--data.workers={workers}"]
        (self.notes / "counts").mkdir(parents=True)
        (self.notes / "plan.json").write_text(json.dumps(plan))
        (self.notes / "struck").touch()

    def struck(self):
        return (self.notes / "struck").read_text().splitlines()

    def run(self):
        (self.notes / "stage").unlink(missing_ok=True)
        command = [EXECUTABLE, "run", "smoke", "--resume_seconds=0", *self.settings]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).with_name("saboteur"))}
        with subprocess.Popen(
            command, cwd=self.folder, env=environment, start_new_session=True
        ) as runner:
            runner.wait(900)
        wait_until(lambda: not processes_in(runner.pid))
        return runner.returncode

    def results(self):
        """Each checkpoint and labelled subset, and the keys, which hash the derived datasets."""
        run = self.folder / LATEST
        files = {
            path.relative_to(run): digest
            for path, digest in contents(run).items()
            if path.name in ("model.ckpt", "labelled.txt")
        }
        return files, {name: (e["keys"], e["metrics"]) for name, e in stages(run).items()}


def processes_in(session):
    living = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, its_session = stat.read_text().rpartition(") ")[2].split()[:4]
            living += [stat] * (int(its_session) == session and state != "Z")
    return living


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    @cache
    def on(ranks):
        whole = Sabotage(tmp_path_factory.mktemp("whole"), ranks, 0, {})
        assert whole.run() == 0
        return whole

    return on


def choose(moments, whole, rng):
    """Each in a stage of its own, going round the kinds of event and the active episodes."""
    counts = {path.name: path.stat().st_size for path in (whole.notes / "counts").iterdir()}
    wanted = [" training", " checkpoint", " publishing", "active.", " dataset"]
    assert all(any(word in place for place in counts) for word in wanted)
    plan, places = {}, sorted(counts)
    for turn in range(moments):
        place = rng.choice([p for p in places if wanted[turn % len(wanted)] in p] or places)
        plan[f"{place} {rng.randint(1, counts[place])}"] = rng.choice(SIGNALS), rng.choice(VICTIMS)
        places = [other for other in places if other.split()[0] != place.split()[0]]
    return plan


def test_the_same_command_finishes_with_the_same_bytes(seed, moments, undisturbed, tmp_path):
    ranks, workers = LAYOUTS[seed % len(LAYOUTS)]
    whole = undisturbed(ranks)
    plan = choose(moments, whole, random.Random(seed))
    disturbed, strikes = Sabotage(tmp_path, ranks, workers, plan), 0
    while disturbed.run() != 0:
        assert len(disturbed.struck()) > strikes, "it failed by itself"
        strikes = len(disturbed.struck())

    assert sorted(disturbed.struck()) == sorted(plan)
    assert disturbed.results() == whole.results()
