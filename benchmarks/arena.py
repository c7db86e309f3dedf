"""Time ARENA's L0* search against plain NumPy: python -m benchmarks.arena [--templates N]"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable

import numpy as np

from face_memory.matching import arena
from face_memory.matching.arena_search import ArenaSearch
from face_memory.vision.face import Array


def median_ms(search: Callable[[Array], Array], queries: Array) -> float:
    times = []
    for query in queries:
        start = time.process_time()
        search(query)
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def measure(count: int = 100_000) -> dict[str, float]:
    """CPU milliseconds a query. Neither search takes short cuts, so random templates cost what faces do."""
    rng = np.random.default_rng(0)
    templates, queries = (rng.integers(0, 256, (n, arena.SIDE**2), np.uint8) for n in (count, 25))
    search = ArenaSearch()
    search.add(0, templates)

    def plain(query: Array) -> Array:
        return (np.abs(templates.astype(np.int16) - query) > arena.DELTA).sum(axis=1)

    np.testing.assert_array_equal(search.distances(queries[0]), plain(queries[0]))
    return {"plain": median_ms(plain, queries), "ours": median_ms(search.distances, queries)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--templates", type=int, default=100_000)
    count = parser.parse_args().templates
    plain, ours = measure(count).values()
    print(f"L0* over {count:,} templates: plain NumPy {plain:.1f} ms, ArenaSearch {ours:.2f} ms, {plain / ours:.1f}x")


if __name__ == "__main__":
    main()
