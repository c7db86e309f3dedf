"""Mixed-up enrollments: the checks that enrolling makes, on faces that are described only once."""

from typing import NamedTuple

import numpy as np

from benchmarks.accuracy import situations
from face_memory.errors import FaceMemoryError
from face_memory.evaluation.metrics import share
from face_memory.gallery.index import Index, Searched
from face_memory.gallery.objections import agrees
from face_memory.recognition.photos import strays

OTHERS = 12  # people who are tried against each


class Mixups(NamedTuple):
    """Shares of the trials."""

    other_under_name: float  # another person's photos are accepted under a known name
    own_under_name: float  # one more photo of the owner is
    stray_kept: float  # from a batch of two own photos and one of another person
    own_kept: float  # of the photos in a batch of the owner alone
    pair_accepted: float  # one photo each of two people
    crowd_accepted: bool  # one photo each of everyone


def _usable(views):
    return [probe for probe in situations.probes(views) if not probe.quality.problem]


def _kept(probes, matcher):
    try:
        return set(range(len(probes))) - set(strays(probes, matcher))
    except FaceMemoryError:
        return set()


def _anchors(probes, matcher):
    rows = [probe.signature for probe in probes], [probe.quality.values for probe in probes], [True] * len(probes)
    return Index(matcher).updated([("owner", Searched(*map(np.array, rows)))]).anchors("owner")


def measure(matcher, people, tests):
    """In a memory that holds only the owner, or nobody, and so knows nothing of who else there is."""
    first = {name: probes for name, views in people.items() if (probes := _usable(views))}
    later = {name: _usable(tests[name]) if name in tests else [] for name in first}
    names, anchors = list(first), {name: _anchors(probes, matcher) for name, probes in first.items()}
    pairs = [(a, b) for i, a in enumerate(names) for b in (names[i + 1 :] + names[:i])[:OTHERS]]
    batches = [first[name] + later[name][:2] for name in names]
    return Mixups(
        share(agrees(first[b], anchors[a], matcher) for a, b in pairs),
        share(agrees([probe], anchors[name], matcher) for name in names for probe in later[name]),
        share(2 in _kept([*first[a][:2], first[b][0]], matcher) for a, b in pairs if len(first[a]) > 1),
        sum(len(_kept(batch, matcher)) for batch in batches) / sum(map(len, batches)),
        share(bool(_kept([first[a][0], first[b][0]], matcher)) for a, b in pairs),
        bool(_kept([first[name][0] for name in names[:50]], matcher)),
    )
