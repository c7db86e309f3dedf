import numpy as np
import pytest

from face_memory.matching import arena
from face_memory.matching.arena_search import ArenaSearch


def random_bytes(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def test_a_template_is_the_local_averages_in_bytes():
    grey = random_bytes(0, 64, 48)
    template = arena.template(grey)
    assert template.dtype == np.uint8
    np.testing.assert_allclose(template, grey.reshape(16, 4, 16, 3).mean(axis=(1, 3)).ravel(), atol=0.51)


def test_l0_counts_only_differences_over_ten():
    a, b = np.array([[0, 0, 255, 255, 0], [10, 11, 245, 244, 255]], np.uint8)
    assert arena.distance(a, b) == arena.distance(b, a) == 3


@pytest.mark.parametrize("p", [0.5, 1, 2, 3])
def test_lp_is_the_sum_of_powers_and_broadcasts(p):
    a, b = random_bytes(1, 3, 1, 256), random_bytes(2, 4, 256)
    np.testing.assert_allclose(arena.distance(a, b, p), (np.abs(a.astype(float) - b) ** p).sum(axis=2))


def test_stretching_spans_the_range_and_equalising_flattens_it():
    dull = (100 + 50 * np.linspace(0, 1, 4096).reshape(64, 64) ** 2).astype(np.uint8)
    np.testing.assert_allclose(arena.stretch(dull), (dull - 100.0) * 255 / 50, atol=0.51)
    assert np.median(arena.stretch(dull)) < 80 < 100 < np.median(arena.equalise(dull)) < 150


def test_variants_are_ten_small_moves_that_bring_in_no_foreign_border():
    grey = np.full((112, 92), 200, np.uint8)
    grey[53:59, 43:49] = 255
    variants = arena.variants(grey, np.random.default_rng(0))
    moves = np.array([np.argwhere(each > 228).mean(axis=0) - (55.5, 45.5) for each in variants])
    assert len({each.tobytes() for each in variants}) == 10
    assert np.min(variants) == 200
    assert 1 < np.abs(moves).max() <= 2.5


@pytest.mark.parametrize("count", [50, 2501])
@pytest.mark.parametrize("p", [0, 1, 0.5])
def test_search_agrees_with_the_plain_distance_at_both_ends_of_the_range(count, p):
    templates, query = random_bytes(3, count, 256), np.arange(256, dtype=np.uint8)
    templates[:2] = query, query + np.uint8(128)  # no pixel differs, and all 256 do
    search = ArenaSearch()
    search.add(7, templates)
    np.testing.assert_allclose(search.distances(query, p), arena.distance(templates, query, p))


def test_people_come_and_go_in_any_order():
    rng, search, kept = np.random.default_rng(4), ArenaSearch(), {}
    assert search.nearest(random_bytes(0, 256)) is None
    for step in range(150):
        label = int(rng.integers(12))
        if label in kept:
            search.remove(label)
            del kept[label]
        else:
            kept[label] = random_bytes(step, rng.integers(1, 12), 256)
            search.add(label, kept[label])
        assert len(search) == sum(map(len, kept.values()))
        assert all(search.nearest(templates[-1]) == (label, 0) for label, templates in kept.items())


def test_a_wrong_template_or_norm_is_refused():
    with pytest.raises(ValueError, match="256 uint8"):
        ArenaSearch().add(0, np.zeros(256))
    with pytest.raises(ValueError, match="256 uint8"):
        ArenaSearch().distances(random_bytes(0, 64))
    with pytest.raises(ValueError, match="0 or more"):
        arena.distance(random_bytes(0, 256), random_bytes(1, 256), -1)
