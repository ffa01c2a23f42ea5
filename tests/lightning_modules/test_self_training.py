from pathlib import Path

import numpy as np
import pytest
import torch
from lightning import Callback

from cuebridge.core.batches import Examples
from cuebridge.core.labels import IGNORE
from cuebridge.datamodules import Augmentation, Stream, StreamsDataModule
from cuebridge.datamodules.formats import Folder
from cuebridge.lightning_modules.perturbations import paste_classes, recolour
from support import tiny
from support.folders import folder, scene, write_folder


class Students(Callback):
    def __init__(self):
        self.seen = []

    def on_train_batch_end(self, trainer, module, outputs, batch, batch_idx):
        if (batch_idx + 1) % trainer.accumulate_grad_batches == 0:
            self.seen.append(tiny.snapshot(module.student))


@pytest.mark.parametrize("batches", [1, 2])
def test_the_model_handed_on_is_the_students_moving_average(batches, cache):
    module, students = tiny.module("d", momentum=0.6), Students()
    trainer = tiny.trainer(3, callbacks=students, accumulate_grad_batches=batches)
    trainer.fit(module, tiny.data(cache))
    for key, average in module.pipeline.network.state_dict().items():
        if average.is_floating_point():
            first, second, third = (student[key] for student in students.seen)
            torch.testing.assert_close(average, 0.6 * (first + second) / 2 + 0.4 * third)
    assert not tiny.same(students.seen[-1], module.pipeline.network.state_dict())


def test_alignment_brings_back_a_class_that_the_teacher_neglects():
    def share_of_class_one(alignment):
        module = tiny.module("d", alignment=alignment, momentum=0)
        logits = torch.randn(2, len(tiny.LABELS), 32, 32)
        logits[:, 1] -= 4
        module.pipeline.network.forward = lambda images: logits
        return (module.pseudo_label(tiny.batch()["unlabelled"]).labels == 1).float().mean()

    assert share_of_class_one(0) < 0.01
    assert share_of_class_one(1) == pytest.approx(1 / len(tiny.LABELS), abs=0.03)


def test_a_class_that_the_few_labels_lack_is_still_expected(cache):
    module, data = tiny.module("d"), tiny.data(cache)
    counts = {"source": torch.ones(len(tiny.LABELS)), "labelled": torch.eye(len(tiny.LABELS))[0]}
    data.class_counts = counts.get
    module.prepare(data)
    assert module.expected_shares.min() > 0.01
    assert module.expected_shares.argmax() == 0


def test_the_teacher_sees_true_colours_and_labels_no_ignored_pixel():
    write_folder("own", ["a"], masked=())
    bonnet = np.zeros((36, 48), np.uint8)
    bonnet[30:] = 255
    tiny.save_image(Path("own/bonnet.png"), bonnet)
    data = StreamsDataModule(
        folder().labels,
        {"target": Folder("own", ignore="bonnet.png")},
        streams={"unlabelled": Stream("target", labels=False, for_teacher=True)},
        augmentation=Augmentation(flip=False, colour=0.9),
        data_root=".",
    )
    pool = data.training_batches(0, 1)[0]["unlabelled"]
    assert np.array_equal(pool.images[0].mul(255).round().permute(1, 2, 0), scene()[0])
    labels = tiny.module("d").pseudo_label(pool).labels
    assert np.array_equal(labels[0] == IGNORE, bonnet > 0)


def test_a_crop_counts_the_frames_pixels_and_not_those_of_a_smaller_ignore_mask():
    write_folder("own", ["a"], masked=())
    tiny.save_image(Path("own/bonnet.png"), np.uint8([[0] * 4, [0] * 4, [255] * 4]))
    layout = Folder("own", ignore="bonnet.png", crop={"bottom": 2})
    data = StreamsDataModule(folder().labels, {"target": layout}, data_root=".")
    assert data.pool[0][1][:, 0].tolist() == [0] * 24 + [IGNORE] * 10


def test_whole_classes_are_pasted_with_their_labels_and_void_never():
    labels = torch.tensor([*range(7), IGNORE]).repeat(16, 4, 1)
    donors = Examples(torch.ones(16, 3, 4, 8), labels)
    receivers = Examples(torch.zeros(16, 3, 4, 8), torch.full_like(labels, 9))
    images, mixed = paste_classes(donors, receivers, np.random.default_rng(0))
    pasted = images[:, 0] == 1
    assert torch.equal(mixed, torch.where(pasted, labels, 9))
    assert (pasted == pasted[:, :1]).all()
    assert not pasted[..., -1].any()
    assert 0.3 < pasted.float().mean() < 0.6


def test_recolouring_differs_by_image_and_stays_in_range():
    images = torch.rand(1, 3, 8, 8).repeat(4, 1, 1, 1)
    changed = recolour(images, 1, np.random.default_rng(0))
    assert len(changed.mean((1, 2, 3)).unique()) == 4
    assert 0 <= changed.min() < changed.max() <= 1
