"""Each expected value is worked out by hand from the made-up runs."""

import math
from pathlib import Path

import numpy as np
import pytest

from cuebridge.core.cues import CUES
from cuebridge.reports.cues import likelihood, performance
from cuebridge.reports.cues.comparison import comparison_table
from cuebridge.reports.cues.expert_runs import ExpertRun, by_cue
from cuebridge.reports.cues.study import write_study
from support.cues import table


def run(cue, iou=(0.5, 0.5), nll=(1, 1), seed=0, classes=("rare", "common")):
    """The first class has 10 pixels and the second 30. `nll` is each one's mean."""
    confusion, sums = np.array([[6, 4], [3, 27]]), np.multiply(nll, [10, 30])
    return ExpertRun(CUES[cue], seed, dict(zip(classes, iou, strict=True)), confusion, sums)


def pick(rows, *names):
    return [
        tuple(pytest.approx(r[n]) if isinstance(r[n], float) else r[n] for n in names) for r in rows
    ]


SCORES = by_cue(
    [
        *(run("O", (score, score), seed=seed) for seed, score in enumerate((0.6, 0.7, 0.8))),
        run("OV", (0.5, 0.7)),
        run("T", (0.1, 0.3)),
        run("S", (0.3, 0.4)),
    ]
)


def test_the_mean_the_sample_deviation_and_the_gap_to_all_cues():
    rows = performance.miou_table(SCORES)
    expected = [("T", 0.2, 0.5), ("S", 0.35, 0.35), ("OV", 0.6, 0.1), ("O", 0.7, 0)]
    assert pick(rows, "cue", "miou", "gap") == expected
    assert rows[-1]["miou_sd"] == pytest.approx(0.1)
    assert math.isnan(rows[0]["miou_sd"])


def test_the_gap_between_two_cues_and_the_importance_of_a_removed_one():
    texture = performance.gap_table(SCORES)[0]
    assert texture["S"] == pytest.approx((0.6 - 0.2) - (0.6 - 0.35))
    expected = [("HS", "O", "OV", 0.1), ("T", "OV", "S", 0.25), ("S", "OV", "T", 0.4)]
    rows = performance.importance_table(SCORES)
    assert pick(rows, "removed", "from", "leaves", "loss") == expected


@pytest.mark.parametrize(
    ("lead", "verdicts"),
    [
        (0.06, ["", ""]),
        (0.07, ["texture, slightly", "shape, slightly"]),
        (0.1, ["texture", "shape"]),
    ],
)
def test_dominance_is_judged_between_the_runs_of_closest_miou(lead, verdicts):
    shape = [run("S", (0.9, 0.9)), run("S", (0.3 + lead, 0.3 - lead), seed=1)]
    rows = performance.dominance_table(by_cue([*shape, run("T", (0.3, 0.3))]))
    expected = [("common", 1, verdicts[0]), ("rare", 1, verdicts[1])]
    assert pick(rows, "class", "shape_seed", "dominant") == expected


def test_a_class_without_texture_gets_no_verdict_and_unlike_runs_are_flagged():
    rows = performance.dominance_table(by_cue([run("S"), run("T", (0, 0.3))]), ["rare"])
    assert pick(rows, "dominant", "miou_is_similar") == [("shape", 0), ("", 0)]


def test_confusions_are_shares_of_the_true_class():
    assert pick(performance.confusion_table([run("T")]), "rare", "common") == [
        (0.6, 0.4),
        (0.1, 0.9),
    ]


LOSSES = by_cue(
    [
        run("none", nll=(4, 4)),  # over all pixels 4, by class 4
        run("V", nll=(6, 2)),  # 3, 4
        run("RGB", nll=(5, 1)),  # 2, 3
        run("T", nll=(1, 3)),  # 2.5, 2
        run("SHED", nll=(0, 0)),
        run("TRGB", nll=(2, 2)),
        run("O", nll=(1, 1)),
    ]
)


def test_deviance_is_twice_the_difference_in_nll_of_nested_experts_only():
    rows = {(row["nested"], row["within"]): row for row in likelihood.deviance_table(LOSSES)}
    some = [rows["V", "RGB"], rows["V", "T"], rows["none", "O"]]
    expected = [("HS", 2, 2), ("T", 1, 4), ("HS and S and T and V", 6, 6)]
    assert pick(some, "added", "deviance", "class_deviance") == expected
    assert not {("RGB", "T"), ("T", "RGB"), ("SHED", "TRGB")} & set(rows)
    assert not CUES["SHED"].is_nested_in(CUES["SRGB"])


def test_the_waterfall_adds_the_best_cue_each_time_in_both_forms():
    steps = pick(likelihood.waterfall_table(LOSSES), "expert", "deviance", "total")
    assert steps[:4] == [("V", 2, 2), ("RGB", 2, 4), ("TRGB", 0, 4), ("O", 2, 6)]
    assert steps[4:] == [("V", 0, 0), ("T", 4, 4), ("TRGB", 0, 4), ("O", 2, 6)]


def test_ranks_are_among_the_cues_that_both_studies_have():
    cnn = {"T": (0.2, 0), "S": (0.3, 0), "O": (0.6, 0)}
    transformer = {"T": (0.4, 0), "SRMV": (0.5, 0), "S": (0.3, 0), "O": (0.7, 0)}
    rows = comparison_table({"cnn": cnn, "vit": transformer})
    assert pick(rows[:3], "cue", "vit rank", "rank_gain") == [
        ("T", 2, 1),
        ("S", 3, -1),
        ("O", 1, 0),
    ]
    assert math.isnan(rows[3]["rank_gain"])


def test_class_names_stay_text_in_tables_and_pictures():
    write_study([run("O", iou=(math.nan, 0.5), classes=("=1+1", r"$\oops$"))], "val", [], Path())
    assert [row["class"] for row in table("class_iou.csv")] == [r"$\oops$", "'=1+1"]
    assert Path("confusion/O.png").exists()
