"""Work in threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from .progress import track


def ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], depth: int = 2
) -> Iterator[Result]:
    """`map`, with threads that work on the next few items while the last result is in use."""
    with ThreadPoolExecutor(depth) as pool:
        yield from pool.map(work, items, buffersize=depth)


def in_threads[Item, Result](
    work: Callable[[Item], Result],
    items: Sequence[Item],
    title: str | None = None,
    done: int = 0,
) -> list[Result]:
    """Spread work over threads, tracked if it has a title. An error or Ctrl-C drops the rest."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        results = pool.map(work, items)
        try:
            return [next(results) for _ in (track(items, title, done) if title else items)]
        finally:
            pool.shutdown(cancel_futures=True)
