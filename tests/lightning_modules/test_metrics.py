import pytest
import torch

from cuebridge.core.labels import IGNORE, LabelSpace
from cuebridge.lightning_modules.metrics import (
    ConfusionMatrix,
    ImageCounts,
    class_scores,
    image_scores,
    panoptic_scores,
)

LABELS = LabelSpace(["road", "car", "train"])


def scores(*images, subsets=None):
    matrix = ConfusionMatrix(LABELS)
    for predictions, labels in images:
        matrix.update(torch.tensor(predictions), torch.tensor(labels, dtype=torch.uint8))
    assert matrix.compute().dtype == torch.int64
    return class_scores(matrix.compute(), LABELS, subsets)


def test_perfect_predictions_score_one_despite_an_absent_class_and_ignored_pixels():
    expected = {"accuracy": 1, "miou": 1, "iou/road": 1, "iou/car": 1}
    expected |= {"f1": 1, "f1/road": 1, "f1/car": 1}
    assert scores(([0, 1, 2], [0, 1, IGNORE])) == expected


def test_pixels_are_pooled_over_images():
    result = scores(([0, 0, 0, 0], [0, 0, 0, 0]), ([0, 1, 1, 1], [1, 1, 1, 0]))
    assert result["iou/road"] == pytest.approx(4 / 6)
    assert result["iou/car"] == pytest.approx(2 / 4)
    assert result["miou"] == pytest.approx(7 / 12)
    assert result["accuracy"] == pytest.approx(6 / 8)
    assert result["f1/car"] == pytest.approx(2 * 2 / (2 * 2 + 1 + 1))


def test_a_stray_prediction_counts_as_in_cityscapes_and_a_subset_leaves_it_out():
    result = scores(([0, 2, 1], [0, 0, 1]), subsets={"present": ["road", "car"]})
    assert result["miou"] == pytest.approx((1 / 2 + 1 + 0) / 3)
    assert result["miou/present"] == pytest.approx((1 / 2 + 1) / 2)


def test_byte_labels_of_many_classes_do_not_overflow():
    matrix = ConfusionMatrix(LabelSpace([str(index) for index in range(200)]))
    matrix.update(torch.tensor([198]), torch.tensor([199], dtype=torch.uint8))
    assert matrix.compute().nonzero().tolist() == [[199, 198]]


def test_panoptic_quality_matches_a_class_image_by_image():
    quality = ImageCounts(LABELS, 3)
    predictions = torch.tensor([[0, 0, 0, 1, 2], [0, 1, 1, 1, 1], [0, 0, 0, 0, 1]])
    labels = torch.tensor([[0, 0, 1, 1, IGNORE], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]])
    for position in range(3):
        quality.update(predictions[position], labels[position], position)
    assert image_scores(quality.compute()).tolist() == pytest.approx([7 / 12, 1 / 4, 4 / 5])
    road = (2 / 3 + 4 / 5) / (2 + 1 / 2 + 1 / 2)
    car = (1 / 2) / (1 + 2 / 2 + 1 / 2)
    expected = {"pq": (road + car) / 2, "pq/road": road, "pq/car": car}
    assert panoptic_scores(quality.compute(), LABELS) == pytest.approx(expected, abs=1e-4)
