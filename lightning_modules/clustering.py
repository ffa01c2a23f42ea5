"""Weighted k-means beside centres that stay fixed."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.floating]
Distances = Callable[[Floats], Floats]
"""From `(K, D)` centres to each one's squared distance from each point, `(K, N)`."""

_MOST_ROUNDS = 30


def medoids(
    points: Floats, weights: Floats, fixed: Floats, count: int, rng: np.random.Generator
) -> list[int]:
    """The places of `count` different points, each the nearest to a new cluster's centre."""
    # About their mean, float32 is exact enough for distances by a matrix product.
    middle = points.mean(0)
    points, fixed = (np.subtract(x, middle, dtype=np.float32) for x in (points, fixed))
    squares = np.einsum("nd,nd->n", points, points)

    def distances(centres: Floats) -> Floats:
        own = np.square(centres).sum(1, keepdims=True)
        return np.maximum(-2 * centres @ points.T + squares + own, 0)

    weights = weights + 1e-12  # a whole cluster may have none
    to_fixed = distances(fixed).min(0, initial=np.inf)
    centres = points[_spread_out(points, weights, distances, to_fixed, count, rng)]
    chosen: list[int] = []
    for to_centre in _settle(centres, points, weights, distances, to_fixed):
        to_centre[chosen] = np.inf
        chosen.append(int(to_centre.argmin()))
    return chosen


def _spread_out(
    points: Floats,
    weights: Floats,
    distances: Distances,
    to_fixed: Floats,
    count: int,
    rng: np.random.Generator,
) -> list[int]:
    """Greedy k-means++: of a few points, likely far from all centres so far, keep the best."""
    nearest, places, tries = to_fixed, [], 2 + int(np.log(count))
    for _ in range(count):
        odds = weights if np.isinf(nearest[0]) or not nearest.any() else weights * nearest
        drawn = rng.choice(len(points), tries, p=odds / odds.sum())
        outcomes = np.minimum(nearest, distances(points[drawn]))
        best = (outcomes @ weights).argmin()
        nearest = outcomes[best]
        places.append(drawn[best])
    return places


def _settle(
    centres: Floats, points: Floats, weights: Floats, distances: Distances, to_fixed: Floats
) -> Floats:
    """Move the centres to their points' means, and give the last distances. A point that is
    nearest to a fixed centre counts for none. Only clusters that changed are worked on again."""
    to_centres, owners = distances(centres), np.full(len(points), -1)
    for _ in range(_MOST_ROUNDS):
        earlier = owners
        owners = np.where(to_centres.min(0) < to_fixed, to_centres.argmin(0), -1)
        moved = owners != earlier
        changed = np.intersect1d([owners[moved], earlier[moved]], owners[owners >= 0])
        if not len(changed):
            break
        members = csr_array((owners == changed[:, None]) * weights.astype(np.float32))
        to_centres[changed] = distances(members @ points / members.sum(1)[:, None])
    return to_centres
