"""Pixel AP on the CPU, beside torchmetrics' exact one, on 2048x1024 frames with 0.3% outliers."""

import argparse
import resource

import torch
from timing import machine, seconds
from torchmetrics.classification import BinaryAveragePrecision

from cuebridge.core.labels import INLIER, OUTLIER
from cuebridge.lightning_modules.metrics import Ranking, ScoreHistograms


def measure(count: int) -> str:
    is_outlier = torch.rand(count, 1024, 2048) < 0.003
    scores = (2 * torch.randn(is_outlier.shape) + 6 * is_outlier - 6).sigmoid()
    labels = torch.where(is_outlier, OUTLIER, INLIER).byte()
    found = {}

    def ours() -> None:
        histograms = ScoreHistograms()
        for frame, mask in zip(scores, labels, strict=True):
            histograms.update([frame], mask)
        found["ours"] = Ranking(histograms.compute()[0]).metrics()["ap"]

    def peer() -> None:
        metric = BinaryAveragePrecision(validate_args=False)
        for frame, mask in zip(scores, is_outlier, strict=True):
            metric.update(frame, mask)
        found["peer"] = float(metric.compute())

    own, theirs = seconds(ours), seconds(peer, repeats=1)
    error = abs(found["ours"] - found["peer"])
    return f"{own:.3f} s, peer {theirs:.2f} s, ratio {theirs / own:.1f}, AP differs by {error:.0e}"


def growth_in_memory(count: int) -> float:
    """The MiB by which the peak rises over that of making one frame."""

    def frame() -> tuple[torch.Tensor, torch.Tensor]:
        labels = torch.where(torch.rand(1024, 2048) < 0.003, OUTLIER, INLIER).byte()
        return torch.rand(1024, 2048), labels

    frame()
    before, histograms = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, ScoreHistograms()
    for _ in range(count):
        scores, labels = frame()
        histograms.update([scores], labels)
    Ranking(histograms.compute()[0]).metrics()
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[1, 10])
    counts = parser.parse_args().frames
    torch.manual_seed(0)
    print(machine())
    print(f"100 frames take {growth_in_memory(100):.0f} MiB")
    for count in counts:
        print(f"{count} frames: {measure(count)}", flush=True)


if __name__ == "__main__":
    main()
