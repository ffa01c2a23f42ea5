"""Choosing which target images count as labelled."""

from collections.abc import Sequence
from operator import itemgetter

from ..core.digests import digest_of
from ..core.errors import require
from .dataset import Dataset
from .formats import Sample


def choose_labelled(dataset: Dataset, count: int | None, seed: int) -> list[str]:
    """The names of `count` training images, or of all, drawn without a look at any label.

    A smaller subset lies within a larger one.
    """
    samples = dataset.labelled("train")
    if count is None:
        return [sample.name for sample in samples]
    require(count >= 0, f"labelled must be 0 or more, but is {count}.")
    require(
        count <= len(samples),
        f"labelled is {count}, but only {len(samples)} training images in {dataset.folder} have a "
        "label. Lower it, or add labels.",
    )
    return [sample.name for sample in drawn(dataset, samples, seed)[:count]]


def drawn(dataset: Dataset, samples: Sequence[Sample], seed: int) -> list[Sample]:
    """The samples in random order. Each one's rank follows from the seed and its image alone, so
    adding images never reorders the others."""
    ranks = [digest_of([seed, blind_name]) for blind_name in dataset.blind_names(samples)]
    return [sample for _, sample in sorted(zip(ranks, samples, strict=True), key=itemgetter(0))]
