"""Choosing which target images count as labelled."""

from ..core.digests import digest_of
from ..core.errors import require
from .dataset import Dataset


def choose_labelled(dataset: Dataset, count: int | None, seed: int) -> list[str]:
    """The names of `count` training images, or of all, drawn without a look at any label.

    Each image's rank follows from the seed and the image alone. So a smaller subset lies within
    a larger one, and adding images never reorders the others.
    """
    samples = dataset.labelled("train")
    names = [sample.name for sample in samples]
    if count is None:
        return names
    require(count >= 1, f"labelled must be at least 1, but is {count}.")
    require(
        count <= len(names),
        f"labelled is {count}, but only {len(names)} training images in {dataset.folder} have a "
        "label. Lower it, or add labels.",
    )
    ranks = [digest_of([seed, blind_name]) for blind_name in dataset.blind_names(samples)]
    return [name for _, name in sorted(zip(ranks, names, strict=True))[:count]]
