"""Two ranks with half the batch each must compute what one does with all of it."""

import multiprocessing
from pathlib import Path

import pytest
import torch

from support.two_ranks import halves_against_the_whole


@pytest.mark.parametrize("stage", ["a", "c", "c/batch", "d"])
def test_gradients_and_statistics_match_when_one_rank_has_no_labelled_pixel(stage):
    context = multiprocessing.get_context("spawn")
    ranks = [context.Process(target=halves_against_the_whole, args=(stage, r)) for r in range(2)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join(120)
        rank.kill()
    for rank in range(2):
        whole, halves = torch.load(Path(f"rank{rank}.pt"))
        torch.testing.assert_close(halves, whole, atol=1e-6, rtol=1e-5)
