"""What earlier versions wrote still opens. `fixtures/write.py` made the archives."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from cuebridge.core.checkpoint import FORMAT
from cuebridge.core.errors import UserError
from cuebridge.inference import Predictor
from cuebridge.stages.runner.store import RECORD, Store
from support.commands import attempt, contents, cuebridge


@pytest.fixture(autouse=True, params=range(1, FORMAT + 1))
def _unpacked(request):
    shutil.unpack_archive(Path(__file__).parent / f"fixtures/format{request.param}.zip")


@torch.no_grad()
def test_each_kind_of_checkpoint_gives_the_logits_that_it_gave():
    answers = torch.load("answers.pt")
    assert len(answers["logits"]) >= 10
    for name, logits in answers["logits"].items():
        pipeline = Predictor(name, allow=["support.user_code.SmallSegmenter"]).pipeline
        torch.testing.assert_close(
            pipeline(answers["image"])[..., ::4], logits, rtol=1e-3, atol=1e-3
        )


def test_a_runs_results_give_a_report_with_their_scores():
    cuebridge("report", "run")
    entry = json.loads(Path("run/results.json").read_text())["stages"]["stage_c"]
    assert (
        f"{100 * entry['metrics']['target/test/miou']:.1f}" in Path("run/report.html").read_text()
    )


def test_a_stored_job_is_found_whole():
    (job,) = Path("store").iterdir()
    found = Store(Path("store"), Path("cache")).find(job.name)
    assert len(found.digests) == sum(path.is_file() for path in job.rglob("*")) - 1 > 1


def as_a_later_version_writes(path):
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"format": record["format"] + 100}))


@pytest.mark.parametrize("command", [["report", "run"], ["run", "smoke", "stage_a", "--out=run"]])
def test_a_later_versions_run_is_refused_and_left_as_it_is(command):
    as_a_later_version_writes(Path("run/results.json"))
    before, outcome = contents("run"), attempt(*command)
    assert (outcome.code, contents("run")) == (2, before)
    assert "Upgrade cuebridge" in outcome.error


def test_a_later_versions_job_is_refused():
    (job,) = Path("store").iterdir()
    as_a_later_version_writes(job / RECORD)
    with pytest.raises(UserError, match="Upgrade cuebridge"):
        Store(Path("store"), Path("cache")).find(job.name)
