import numpy as np
import pytest

from face_memory.gallery import pmil
from face_memory.gallery.records import WINDOW, Cluster, Origin, Record, View, new_id


def view(look, noise=0.0, origin=Origin.LEARNED, rng=None):
    """Views of one `look` are alike, and those of different looks are not."""
    jets = np.random.default_rng(look).random((19, 18)) + noise * (rng or np.random.default_rng(0)).random((19, 18))
    jets /= np.linalg.norm(jets, axis=1, keepdims=True)
    return View(new_id("v"), origin, 0.0, "", "neural", None, None, jets, None)


def person(*looks):
    record = Record("p1", "Ada")
    pmil.enroll(record, [view(look, origin=Origin.ENROLLED) for look in looks])
    return record


def test_each_enrolled_view_starts_a_cluster_once():
    record = person(1, 2, 3)
    assert pmil.enroll(record, [view(3, origin=Origin.ENROLLED), view(4, origin=Origin.ENROLLED)]) == 1
    assert [len(cluster.views) for cluster in record.clusters] == [1, 1, 1, 1]


def test_varied_views_are_the_best_and_then_the_unlike():
    jets = [view(1).jets, view(1, 0.3).jets, view(2).jets, view(1).jets]
    assert pmil.varied(jets, [0.5, 0.9, 0.4, 0.5], 2) == [1, 2]
    assert len(pmil.varied(jets, [1, 1, 1, 1], 5)) == 3


def test_a_matched_view_joins_its_cluster_and_unmatched_ones_form_their_own():
    record = person(1)
    pmil.learn(record, [view(1, 0.4), view(2), view(2, 0.4), view(3)], "visit")
    assert sorted(len(cluster.views) for cluster in record.clusters) == [1, 2, 2]


def test_the_medoid_is_the_most_central_view_and_its_nearest_neighbour_goes():
    views = [view(1, noise) for noise in (0.0, 0.2, 0.45, 0.5, 0.9, 1.5)]
    cluster = pmil.settle(Cluster(list(views)))
    assert cluster.medoid in views[2:4]
    assert set(views) - set(cluster.views) == set(views[2:4]) - {cluster.medoid}


def test_a_cluster_that_the_persons_visits_stop_matching_is_pruned_but_no_enrolled_one():
    record = person(1, 2)
    pmil.learn(record, [view(3), view(4)], "first")
    for number in range(WINDOW):
        assert len(record.clusters) == 4
        pmil.learn(record, [view(1), view(4)], f"visit {number}")
    assert [cluster.use for cluster in record.clusters] == [1, 1, 0]
    assert record.clusters[2].anchored


def test_one_long_visit_fades_nothing():
    record = person(1)
    pmil.learn(record, [view(2)], "first")
    for _ in range(3 * WINDOW):
        pmil.learn(record, [view(1)], "an hour")
    assert [cluster.use for cluster in record.clusters] == [2 / 3, 1 / 2]  # enrolling was a sighting too


def test_a_full_person_still_learns_a_new_look():
    record, rng = person(1), np.random.default_rng(0)
    pmil.learn(record, [view(look // 2 + 2, 2.0 * (look % 2), rng=rng) for look in range(40)], "first")
    assert len(record.clusters) == pmil.MAX_CLUSTERS
    new = view(99)
    pmil.learn(record, [new], "second")
    assert new in [cluster.medoid for cluster in record.clusters]


@pytest.mark.parametrize("seed", range(3))
def test_any_history_stays_bounded_and_keeps_every_enrolled_view(seed):
    rng, record = np.random.default_rng(seed), person(0, 1, 2, 3, 4)
    enrolled = set(record.views)
    for number in range(40):
        views = [view(look, rng.random(), rng=rng) for look in rng.integers(0, 60, rng.integers(1, 30))]
        pmil.learn(record, views, f"visit {number}")
        assert len(record.clusters) <= pmil.MAX_CLUSTERS
        assert all(1 <= len(cluster.views) <= pmil.CLUSTER_VIEWS for cluster in record.clusters)
        assert enrolled <= set(record.views) and len(set(record.views)) == len(record.views)
