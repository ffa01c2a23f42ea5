import csv
import math
from pathlib import Path

import pytest

from cuebridge.reports.learning_curves import Curves, Point

SCORES = {
    "random": {10: (0.2, 0.3), 20: (0.3, 0.4), 30: (0.4, 0.5)},
    "entropy": {10: (0.1, 0.2), 20: (0.5, 0.4), 30: (0.5, 0.7)},
    "baseline": {10: (0.1, 0.1), 30: (0.2, 0.2), 60: (0.5, 0.5)},
}


def curves(scores=SCORES):
    points = [
        Point(method, seed, labels, split, score if split == "test" else 1.0)
        for method, curve in scores.items()
        for labels, seeds in curve.items()
        for seed, score in enumerate(seeds)
        for split in ("val", "test")
    ]
    return Curves(points, "accuracy", {"test": 0.1})


def test_strategies_are_compared_with_random_and_the_baseline_on_the_test_split():
    random, entropy = curves().comparison()
    assert (entropy["mean"], entropy["gain_over_random"]) == pytest.approx((0.6, 0.15))
    assert entropy["gain_sd"] == pytest.approx(0.1 / math.sqrt(2))
    assert (entropy["labels_to_match_random"], random["baseline_labels_to_catch_up"]) == (20, 60)
    assert curves().findings() == [
        "random: test accuracy 45.0 with 30 labels; the baseline needs 60.",
        "entropy: test accuracy 60.0 with 30 labels, +15.0 ± 7.1 against random; the baseline "
        "needs over 60.",
    ]


def test_the_baseline_has_caught_up_once_it_has_reached_every_strategy():
    assert not curves().caught_up()
    assert curves(SCORES | {"baseline": {90: (0.6, 0.6)}}).caught_up()


def test_the_table_has_the_mean_and_the_sample_deviation():
    curves().write(Path())
    with Path("curves.csv").open() as file:
        rows = {(r["method"], r["split"], r["labels"]): r for r in csv.DictReader(file)}
    row = rows["entropy", "test", "30"]
    assert (row["seeds"], row["mean"], row["sd"]) == ("2", "0.6", "0.141421")
    assert Path("curves.png").exists()
