"""Partial-memory incremental learning (Huang et al.): how one person's clusters take in new views."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from face_memory.gallery.records import WINDOW, Cluster, Record, View
from face_memory.matching import gabor
from face_memory.vision.face import Array

FIRST_VIEWS = 5
MAX_CLUSTERS = 20
CLUSTER_VIEWS = 5
MATCH = 0.95  # the paper's T: the Gabor similarity at which a view belongs to a cluster
DUPLICATE = 0.995  # a view this close to a stored one adds nothing


def similarities(a: Sequence[Array], b: Sequence[Array]) -> Array:
    return gabor.similarity(np.array(a)[:, None], np.array(b)[None])


def _among(a: Sequence[View], b: Sequence[View]) -> Array:
    return similarities([view.jets for view in a], [view.jets for view in b])


def varied(jets: Sequence[Array], merit: Sequence[float], count: int = FIRST_VIEWS) -> list[int]:
    """The best face, then those that best combine merit with being unlike the ones already picked."""
    alike, picked = similarities(jets, jets), [int(np.argmax(merit))]
    while len(picked) < count:
        nearest = alike[picked].max(axis=0)
        gain = (1 - nearest) * (np.array(merit) + 1e-3) * (nearest < DUPLICATE)
        if gain.max() <= 0:
            break
        picked.append(int(gain.argmax()))
    return picked


def enroll(record: Record, views: Sequence[View]) -> int:
    """Each view starts a cluster, unless it is enrolled already. Returns how many did."""
    if anchors := [view for view in record.views if view.anchor]:
        views = [view for view, near in zip(views, _among(views, anchors).max(axis=1), strict=True) if near < DUPLICATE]
    record.clusters += [Cluster([view]) for view in views]
    fit_limit(record)
    return len(views)


def learn(record: Record, views: Sequence[View], visit: str) -> None:
    """Take in views that the teacher has labelled as this person."""
    if visit != record.last_visit:
        record.last_visit = visit
        for cluster in record.clusters:
            cluster.matched, cluster.age = (cluster.matched << 1) % (1 << WINDOW), min(cluster.age + 1, WINDOW)
    unmatched = []
    for view, row in zip(views, _among(views, [cluster.medoid for cluster in record.clusters]), strict=True):
        if row.max() < MATCH:
            unmatched.append(view)
            continue
        cluster = record.clusters[row.argmax()]
        cluster.matched |= 1
        if _among([view], cluster.views).max() < DUPLICATE:
            cluster.views.append(view)
            settle(cluster)
    record.clusters += _new_clusters(unmatched)
    record.clusters = [cluster for cluster in record.clusters if cluster.anchored or cluster.use > 0]  # eq. 4
    fit_limit(record)


def remove(record: Record, unwanted: Callable[[View], bool]) -> int:
    """Drop some views, and the clusters that this empties. Returns how many views went."""
    before = len(record.views)
    for cluster in record.clusters:
        cluster.views = [view for view in cluster.views if not unwanted(view)]
    record.clusters = [settle(cluster) for cluster in record.clusters if cluster.views]
    return before - len(record.views)


def settle(cluster: Cluster) -> Cluster:
    """Choose the medoid, and thin the cluster to its size."""
    alike = _among(cluster.views, cluster.views)
    centre = int(alike.sum(axis=1).argmax())  # eq. 2
    others = [cluster.views[i] for i in np.argsort(-alike[centre], kind="stable") if i != centre]
    excess = max(len(cluster.views) - CLUSTER_VIEWS, 0)
    dropped = [view for view in others if not view.anchor][:excess]  # eq. 3: the nearest to the medoid
    cluster.views = [cluster.views[centre], *(view for view in others if view not in dropped)]
    return cluster


def _new_clusters(views: Sequence[View]) -> list[Cluster]:
    """k-means, seeded with as few views as leave every other within MATCH of one."""
    if not views:
        return []
    alike = _among(views, views)
    seeds = [int(alike.sum(axis=1).argmax())]
    while len(seeds) < MAX_CLUSTERS and (nearest := alike[seeds].max(axis=0)).min() < MATCH:
        seeds.append(int(nearest.argmin()))
    labels = alike[seeds].argmax(axis=0).astype(np.int32)[:, None]
    if 1 < len(seeds) < len(views):
        points = np.array([view.jets.ravel() for view in views], np.float32)
        stop = cv2.TERM_CRITERIA_MAX_ITER, 4, 0.0
        labels = np.asarray(cv2.kmeans(points, len(seeds), labels, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[1], np.int32)
    return [settle(Cluster([views[i] for i in np.flatnonzero(labels == k).tolist()])) for k in np.unique(labels)]


def fit_limit(record: Record) -> None:
    """Rank the clusters by use, and keep to MAX_CLUSTERS.

    The paper forms no cluster past the limit, which would let one first visit fill a person for good. Here the
    cluster that is least used and most like another joins that one.
    """
    clusters = record.clusters
    clusters.sort(key=lambda cluster: -cluster.use)
    while len(clusters) > MAX_CLUSTERS:
        medoids = [cluster.medoid for cluster in clusters]
        apart = 1 - _among(medoids, medoids) + 2 * np.eye(len(clusters))
        worth = apart.min(axis=1) * [1 + cluster.use for cluster in clusters] + [4 * c.anchored for c in clusters]
        least = int(worth.argmin())
        heir = clusters[apart[least].argmin()]
        gone = clusters.pop(least)
        heir.views += gone.views
        heir.matched, heir.age = heir.matched | gone.matched, max(heir.age, gone.age)
        settle(heir)
