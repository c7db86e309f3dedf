"""The neural engine's best matches in many memories, kept so that any Calibration can be judged on them at once."""

import numpy as np

from face_memory.gallery.index import Index
from face_memory.gallery.snapshot import FITTED_PEOPLE
from face_memory.matching.embedding_calibration import UNREADABLE, Cohort
from face_memory.matching.matcher import Keyed

LEVELS = (2, 3)  # of evidence: 1% and 0.1%
KEPT = 2  # of a face's matches
MOST_KNOWN = 800  # faces that are counted in a group
HOPELESS = 0.28  # a best cosine below which a face need not be kept
DRAWS = 40  # memories of each size


def _best_matches(matcher, people, truth, signatures, qualities):
    """A row a face: its best few matches in a memory of these people. A known face keeps only its owner's."""
    index = Index(matcher.adapt([views.signatures for views in people.values()][:FITTED_PEOPLE]))
    index = index.updated(people.items())
    searched = [index.rows(name)[0] for name in people]
    counts, stored = [len(each.keys) for each in searched], Keyed.join(searched)
    owners, views = np.repeat(list(people), counts), np.repeat(counts, counts)
    keys, traits = index.matcher.keyed(signatures, qualities)
    own = truth[:, None] == owners
    known = own.any(axis=1)
    readable = (traits[:, UNREADABLE, None] == 0) & (stored.traits[:, UNREADABLE] == 0)
    scores = np.where((own | ~known[:, None]) & readable, keys @ stored.keys.T, -1)
    top = np.argsort(-scores)[:, np.minimum(np.arange(KEPT), len(owners) - 1)]
    memory = np.tile([len(people), *index.matcher.cohort], (len(top), 1))
    return known, np.take_along_axis(scores, top, 1), traits[:, None], stored.traits[top], views[top], memory


def _draws(names, size, rng):
    """Everyone is drawn about as often."""
    if size >= len(names):
        return [names]
    each = len(names) // size
    orders = (rng.permutation(names) for _ in range(-(-min(DRAWS, DRAWS * 10 // size + 1) // each)))
    return [order[i * size : (i + 1) * size] for order in orders for i in range(each)][:DRAWS]


class Evidence:
    """A group is one situation at one size of memory. Faces that were not detected are not counted."""

    def __init__(self, matcher, situations):
        rng, parts, self.groups, weights, trials = np.random.default_rng(0), [], [], [], []
        for name, people, tests, sizes, weight in situations:
            if not people or not tests:
                continue
            truth = np.repeat(list(tests), [len(views.anchors) for views in tests.values()])
            signatures, qualities, _ = map(np.concatenate, zip(*tests.values(), strict=True))
            for size in sizes:
                memories = ({each: people[each] for each in draw} for draw in _draws(list(people), size, rng))
                found = [_best_matches(matcher, memory, truth, signatures, qualities) for memory in memories]
                known, scores, *rest = map(np.concatenate, zip(*found, strict=True))
                counted = known & (known.cumsum() % (known.sum() // MOST_KNOWN + 1) == 0) & (people is not tests)
                shares = 1 / np.where(known, max(counted.sum(), 1), (~known).sum())
                keep = (scores[:, 0] > HOPELESS) & (counted | ~known)
                group = np.full(len(known), len(self.groups))
                parts.append([each[keep] for each in (group, shares, known, scores, *rest)])
                self.groups.append((name, min(size, len(people))))
                weights.append(weight)
                trials.append((~known).sum() * min(len(people) / size / len(found), 1))
        self._group, self._shares, self._known, *self._matches = map(np.concatenate, zip(*parts, strict=True))
        self.weights = np.divide(weights, sum(weights))
        self.trials = np.maximum(trials, 1)  # strangers' faces, each counted once for every memory of other people

    def rates(self, calibration, passes=lambda margin: margin >= 0):
        """For each group: the known named at the last level, and strangers named over the tolerated at each level."""
        scores, probe, stored, views, memory = self._matches
        people, *cohort = memory.T[:, :, None]
        surprise = calibration.surprise(scores, probe, stored, Cohort(*cohort))
        evidence = (surprise - calibration.handicap(people, views)).max(axis=1)

        def share(among, level):
            return np.bincount(self._group, self._shares * among * passes(evidence - level), len(self.groups))

        return share(self._known, LEVELS[-1]), np.array([share(~self._known, level) * 10**level for level in LEVELS])
