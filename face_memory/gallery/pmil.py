"""Partial-memory incremental learning (Huang et al.): how one person's clusters take in new views."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from face_memory.gallery.records import WINDOW, Cluster, Origin, Record, View
from face_memory.matching import gabor
from face_memory.vision.face import Array

FIRST_VIEWS = 5
MAX_CLUSTERS = 20
MAX_ANCHORS = MAX_CLUSTERS // 2  # so that half of the clusters are always free for what is learned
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
    """Take in views that a human vouches for, unless they add nothing to the anchors. Returns how many were taken.

    Each starts a cluster, which pushes out nothing that was learned. At the limit it joins one that it matches instead.
    """
    anchors = [view for view in record.views if view.anchor]
    vouched = [view for view in anchors if view.origin != Origin.MET]  # a human's word adds to a visitor's own view
    if vouched and views:
        views = [view for view, near in zip(views, _among(views, vouched).max(axis=1), strict=True) if near < DUPLICATE]
    if not views:
        return 0
    surplus = _surplus([*anchors, *views])
    views = [view for view in views if view not in surplus]
    remove(record, surplus.__contains__)
    for view in views:
        full = record.clusters if len(record.clusters) >= MAX_CLUSTERS else []
        homes = [cluster for cluster in full if sum(each.anchor for each in cluster.views) < CLUSTER_VIEWS]
        if homes and (alike := _among([view], [cluster.medoid for cluster in homes])[0]).max() >= MATCH:
            homes[alike.argmax()].views.append(view)
            settle(homes[alike.argmax()])
        else:
            record.clusters.append(Cluster([view]))
    fit_limit(record)
    return len(views)


def absorb(record: Record, other: Record) -> None:
    """Take in all the clusters of another entry of the same person."""
    record.clusters += other.clusters
    remove(record, _surplus([view for view in record.views if view.anchor]).__contains__)
    fit_limit(record)


def _surplus(anchors: Sequence[View]) -> set[View]:
    """The anchors past MAX_ANCHORS that are most like another. The oldest stay, so no run of slips can replace them."""
    kept = sorted(anchors, key=lambda view: (view.origin == Origin.MET, view.created))
    while len(kept) > MAX_ANCHORS:
        nearest = np.tril(_among(kept, kept), -1).max(axis=1)  # to an older one
        del kept[FIRST_VIEWS + int(nearest[FIRST_VIEWS:].argmax())]
    return set(anchors) - set(kept)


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


def uncount(record: Record, visit: str) -> None:
    """Undo what a visit did to the clusters' use, if it is the latest that was counted."""
    if visit and visit == record.last_visit:
        record.last_visit = ""
        for cluster in (each for each in record.clusters if each.age > 1):
            cluster.matched, cluster.age = cluster.matched >> 1, cluster.age - 1


def remove(record: Record, unwanted: Callable[[View], bool]) -> int:
    """Drop some views, and the clusters that this empties. Returns how many views went."""
    before = len(record.views)
    for cluster in (each for each in record.clusters if any(map(unwanted, each.views))):
        cluster.views = [view for view in cluster.views if not unwanted(view)]
        if cluster.views:
            settle(cluster)
    record.clusters = [cluster for cluster in record.clusters if cluster.views]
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
