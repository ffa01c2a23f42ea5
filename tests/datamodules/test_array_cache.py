import os
from pathlib import Path

import numpy as np
import pytest
import torch

from cuebridge.datamodules.array_cache import ArrayCache
from support import tiny


def test_data_larger_than_the_cache_gives_the_same_batches(monkeypatch):
    def batches(cache):
        data = tiny.data(cache)
        data.check_files([])
        return [data.training_batches(0, 1)[index] for index in range(4)]

    roomy = batches("roomy")
    monkeypatch.setenv("CUEBRIDGE_CACHE_GB", "0.00002")
    torch.testing.assert_close(batches("tight"), roomy, rtol=0, atol=0)
    assert len(list(Path("tight/decoded").rglob("*.npy"))) == 20_000 // (32 * 48 * 4)


def test_only_idle_arrays_make_way(monkeypatch):
    monkeypatch.setenv("CUEBRIDGE_CACHE_GB", "0.00035")
    array, names = np.arange(100_000).astype(np.uint8), ["idle", "renewed", "fresh", "new", "late"]
    for name in names[:3]:
        ArrayCache(Path()).offer(name, array)
    for name in names[:2]:
        os.utime(next(Path().rglob(f"{name}.npy")), (0, 0))
    cache = ArrayCache(Path())
    assert cache.renew("renewed")
    for name in names[3:]:
        cache.offer(name, array)
    assert [name for name in names if cache.find(name) is not None] == ["renewed", "fresh", "new"]
    assert np.array_equal(cache.find("new"), array)


@pytest.mark.parametrize("kept", [0, 40, 300])
def test_cache_files_that_were_cut_short_are_made_again(kept):
    def batch():
        return tiny.data("cache").training_batches(0, 1)[0]

    whole = batch()
    for path in Path("cache/decoded").rglob("*.npy"):
        os.truncate(path, kept)
    Path("cache/digests.json").write_text("{")
    torch.testing.assert_close(batch(), whole, rtol=0, atol=0)
