"""Laws that hold for any input, each tried on seeded random ones."""

import random
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import IGNORE, OUTLIER, LabelSpace
from cuebridge.core.resizing import pad_to_multiple
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import Folder
from cuebridge.lightning_modules.metrics import (
    ConfusionMatrix,
    NegativeLogLikelihood,
    ScoreHistograms,
)
from cuebridge.networks import Generator, Pipeline
from cuebridge.networks.tiling import slide
from cuebridge.stages.runner.plan import survey
from cuebridge.stages.runner.recipe import Recipe
from cuebridge.stages.runner.settings import parse_overrides
from cuebridge.stages.runner.store import Store
from support import tiny

MATTERS = {
    "seed": [0, 1, 2],
    "datasets.source.train": [8, 6],
    "datasets.source.size": ["[32, 48]", "[36, 48]"],
    "stage_a.trainer.max_steps": [4, 5],
    "stage_a.trainer.precision": ["32-true", "bf16-mixed"],
    "stage_a.trainer.accumulate_grad_batches": [1, 2],
    "stage_a.trainer.gradient_clip_val": ["null", 1],
    "stage_a.keep": ["last", "best"],
    "stage_a.data.batch_size": [2, 4],
    "stage_a.data.augmentation.zoom": [1.2, 1.3],
    "stage_a.data.augmentation.flip": ["true", "false"],
    "stage_a.model.learning_rate": [1e-3, 1.0001e-3],
    "stage_a.model.class_balance": [0.5, 0],
    "stage_a.model.network.architecture": ["unet", "unetplusplus"],
    "stage_a.model.network.mean": ["[0.5, 0.5, 0.5]", "null"],
}
DOES_NOT_MATTER = {
    "labelled": [1, 3],
    "datasets.target.train": [8, 5],
    "stage_c.model.alpha": [0.1, 0.9],
    "stage_a.title": ["one", "another"],
    "stage_a.resume_seconds": [1, 300],
    "stage_a.data.workers": [0, 2],
    "stage_a.trainer.devices": [1, 2],
    "stage_a.trainer.log_every_n_steps": [1, 2],
}


@pytest.fixture(params=range(5))
def rng(request):
    torch.manual_seed(request.param)
    return random.Random(request.param)


def test_a_label_keeps_its_meaning_under_any_ids_order_and_renaming(rng):
    own = [f"class{index}" for index in range(rng.randint(4, 60))]
    ids = dict(zip(own, rng.sample(range(255), len(own)), strict=True))
    wanted = rng.sample(own, rng.randint(2, len(own) - 1))
    rename = {name: rng.choice(wanted) for name in own if name not in wanted and rng.random() < 0.5}
    names = rng.choices(own, k=300)
    mask = np.array([ids[name] for name in names], np.uint8).reshape(15, 20)
    tiny.save_image(Path("set/masks/a.png"), mask)
    tiny.save_image(Path("set/images/a.png"), np.zeros((15, 20, 3), np.uint8))

    layout = Folder("set", [{"name": name, "id": ids[name]} for name in own], rename=rename)
    dataset = Dataset("target", layout, LabelSpace(wanted), Path(), Path("cache"))
    _, label = dataset.read(*dataset.samples("train"))
    meant = [rename.get(name, name) for name in names]
    assert label.flatten().tolist() == [wanted.index(n) if n in wanted else IGNORE for n in meant]


def test_padding_and_tiling_change_no_pixel_at_any_size(rng):
    for _ in range(20):
        height, width, window = (rng.randint(1, 70) for _ in range(3))
        images, stride = torch.rand(2, 3, height, width), rng.randint(-(-window // 3), window)
        padded = pad_to_multiple(images, stride)
        assert padded.shape[2:] == tuple(-(-side // stride) * stride for side in (height, width))
        assert torch.equal(padded[..., :height, :width], images)
        torch.testing.assert_close(slide(torch.exp, images, window, stride), images.exp())


@torch.no_grad()
def test_a_pipeline_answers_at_the_size_of_any_frame(rng):
    geometry = Geometry(rng.choice([None, 24, 50]))
    pipeline = Pipeline(tiny.segmenter(), tiny.LABELS, geometry, Generator(4, 1)).eval()
    pipeline.tile = 64
    for _ in range(3):
        frame = torch.rand(1, 3, rng.randint(20, 90), rng.randint(20, 90))
        assert torch.equal(pipeline.predict(frame).long(), pipeline(frame).max(1).indices)
        assert pipeline.predict(frame).shape[1:] == frame.shape[2:]


def test_metrics_do_not_depend_on_how_the_images_are_batched(rng):
    count, classes = rng.randint(2, 12), len(tiny.LABELS)
    logits = torch.randn(count, classes, 9, 7) * 10 ** torch.randn(count, 1, 1, 1)
    labels = torch.randint(classes + 2, (count, 9, 7)).byte()
    labels[labels == classes], labels[labels == classes + 1] = IGNORE, OUTLIER
    known = labels.masked_fill(labels == OUTLIER, IGNORE)

    def totals(batches):
        confusion, likelihood = ConfusionMatrix(tiny.LABELS), NegativeLogLikelihood(tiny.LABELS)
        histograms = ScoreHistograms()
        for part in batches:
            confusion.update(logits[part].argmax(1), known[part])
            likelihood.update(logits[part], known[part])
            histograms.update([F.softplus(logits[part, 0])], labels[part])
        return [metric.compute() for metric in (confusion, likelihood, histograms)]

    cuts = sorted(rng.sample(range(1, count), rng.randint(1, count - 1)))
    parts = torch.randperm(count).tensor_split(cuts)
    torch.testing.assert_close(totals(parts), totals([torch.arange(count)]), rtol=0, atol=1e-3)


def test_a_key_follows_the_settings_that_matter_and_no_others(rng, cache):
    def key(settings):
        settings = settings | {name: rng.choice(v) for name, v in DOES_NOT_MATTER.items()}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        rng.shuffle(flags)
        recipe = Recipe.load("smoke", [], parse_overrides(flags), Path(), cache)
        (visit,) = survey(recipe, Store(Path("store"), cache), ["stage_a"])
        return visit.steps[0].key

    chosen = {name: rng.choice(values) for name, values in MATTERS.items()}
    original = key(chosen)
    assert key(chosen) == original
    for name in rng.sample(sorted(MATTERS), 4):
        other = rng.choice([value for value in MATTERS[name] if value != chosen[name]])
        assert key(chosen | {name: other}) != original, name
