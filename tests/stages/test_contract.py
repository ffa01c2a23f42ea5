"""Stages of a user's own: datasets, fan-out, episodes and waiting for labels."""

from pathlib import Path

import pytest

from support.commands import attempt, cuebridge, stages, trained

RECIPE = """
derive: {class_path: support.user_code.Derive, text: edges}
fan: {class_path: support.user_code.FanOut, seeds: [0, 1]}
loop: {class_path: support.user_code.Episodes, count: 2}
"""
RUN = Path("runs/own/latest")


@pytest.fixture(autouse=True)
def _recipe():
    Path("own.yaml").write_text(RECIPE)


def test_a_stage_can_produce_a_dataset_and_a_table():
    cuebridge("run", "own.yaml", "derive")
    entry = stages(RUN)["derive"]
    assert (RUN / entry["dataset"] / "0.txt").read_text() == "edges"
    assert (RUN / entry["table"]).read_text() == "edges"


def test_members_are_planned_recorded_and_reused_one_by_one():
    assert "fan/seed1" in cuebridge("run", "own.yaml", "fan", "--dry-run")
    cuebridge("run", "own.yaml", "fan")
    assert trained(RUN) == {"derive", "fan", "fan/seed0", "fan/seed1"}
    cuebridge("run", "own.yaml", "fan", "--fan.seeds=[1, 2]")
    assert trained(RUN) == {"fan", "fan/seed2"}
    cuebridge("run", "own.yaml", "fan", "--derive.text=mosaics")
    assert trained(RUN) == {"derive", "fan", "fan/seed0", "fan/seed1"}


def test_episodes_wait_for_labels_and_the_same_command_goes_on():
    command = ["run", "own.yaml", "loop", "--out", "loop"]
    assert "once results are known" in cuebridge(*command, "--dry-run")
    for label, next_query in (("first", "second"), ("second", "done")):
        outcome = attempt(*command)
        assert outcome.code == 3
        assert f"the file {label}" in outcome.out
        assert label in stages("loop")["loop"]["waiting"]
        Path(label).write_text(next_query)
    cuebridge(*command)
    assert set(stages("loop")) == {"loop/episode0", "loop/episode1", "loop"}
    assert "waiting" not in stages("loop")["loop"]


def test_stages_that_need_each_other_are_refused():
    outcome = attempt("run", "own.yaml", "fan", "--derive.upstream=fan")
    assert outcome.code == 2
    assert "fan -> fan/seed0 -> derive -> fan" in outcome.error
