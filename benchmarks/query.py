"""Choosing a diverse query, beside scikit-learn's weighted k-means, on made-up drives."""

import argparse

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from timing import machine, seconds

from cuebridge.lightning_modules import Diverse, Pool

FEATURES = 3 * 8 * 8 + 19 * 4 * 4


def measure(images: int, count: int) -> str:
    """Drives of 50 frames, each a random walk in the features of a 19-class segmenter."""
    rng = np.random.default_rng(0)
    steps = rng.normal(scale=0.05, size=(images // 50, 50, FEATURES))
    drives = rng.normal(size=(images // 50, 1, 8)) @ rng.normal(scale=0.3, size=(8, FEATURES))
    features = (drives + steps.cumsum(1)).reshape(-1, FEATURES).astype(np.float32)
    pool = Pool(rng.random(len(features)), features, features[:0])
    chosen = {}

    def ours() -> None:
        chosen["ours"] = Diverse().choose(pool, count, np.random.default_rng(0))

    def peer() -> None:
        fitted = KMeans(count, n_init=1, max_iter=30, random_state=0)
        fitted.fit(features, sample_weight=pool.scores)
        chosen["peer"] = pairwise_distances_argmin(fitted.cluster_centers_, features)

    def cost(places: list[int]) -> float:
        nearest = features[places][pairwise_distances_argmin(features, features[places])]
        return pool.scores @ np.square(features - nearest).sum(1)

    own, theirs = seconds(ours), seconds(peer)
    return (
        f"{own:.3f} s, peer {theirs:.3f} s, ratio {theirs / own:.1f}, weighted distance to the "
        f"chosen {cost(chosen['ours']) / cost(chosen['peer']):.2f} times the peer's"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[3_000, 30_000])
    parser.add_argument("--query", type=int, default=50)
    options = parser.parse_args()
    print(machine())
    for images in options.images:
        print(f"{options.query} of {images}: {measure(images, options.query)}", flush=True)


if __name__ == "__main__":
    main()
