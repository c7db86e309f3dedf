"""The part of the memory that is searched: each person's medoids and anchors. It is never changed, only replaced."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from face_memory.gallery.records import DISTRACTORS
from face_memory.matching.matcher import Keyed, Lookup, Matcher, highest
from face_memory.matching.sample import Probe
from face_memory.vision.face import Array

SHORTLIST = 96  # rows whose scores are calibrated
CANDIDATES = 4
BLOCK = 1024  # people; a change copies one block's rows, and a search visits every block


class Searched(NamedTuple):
    """One person's searched views, a row each."""

    signatures: Array
    qualities: Array
    anchors: Array  # bool


class Match(NamedTuple):
    person_id: str
    surprise: float  # of the best of the person's views
    evidence: float  # -log10 of the chance that a stranger matches anyone in this memory so well
    anchored: float  # the same, for the person's anchors alone


_Rows = tuple[Keyed, Array]  # one person's, with a mask of the anchors


class _Block:
    def __init__(self, matcher: Matcher, people: Mapping[str, _Rows]) -> None:
        counts = [len(anchors) for _, anchors in people.values()]
        ends = np.cumsum(counts).tolist()
        self.spans = {id_: slice(end - count, end) for id_, end, count in zip(people, ends, counts, strict=True)}
        self.owners = np.repeat(np.array(list(people), object), counts)
        self.keyed = Keyed.join([keyed for keyed, _ in people.values()])
        self.anchors = np.concatenate([anchors for _, anchors in people.values()])
        self.best, self._matcher = matcher.lookup(self.keyed.keys), matcher

    @cached_property
    def typical(self) -> tuple[list[str], Lookup]:
        """The people, and a search of one row of each: their last anchor, which is the mean where there is one."""
        anchors = np.flatnonzero(self.anchors)
        last = anchors[np.searchsorted(anchors, [span.stop for span in self.spans.values()]) - 1]
        return list(self.spans), self._matcher.lookup(self.keyed.keys[last])

    def rows(self, person_id: str) -> _Rows:
        return self.keyed.rows(self.spans[person_id]), self.anchors[self.spans[person_id]]


class Index:
    def __init__(self, matcher: Matcher, blocks: Iterable[_Block] = ()) -> None:
        self.matcher, self._blocks = matcher, tuple(blocks)
        self._count = sum(len(block.spans) - (DISTRACTORS in block.spans) for block in self._blocks)

    def __len__(self) -> int:
        """People, with the distractors as one."""
        return sum(len(block.spans) for block in self._blocks)

    def updated(self, people: Iterable[tuple[str, Searched]], removed: Collection[str] = ()) -> Index:
        """A copy in which these people are added or replaced. It shares the blocks that they do not touch."""
        index, people = self._with({}, removed), iter(people)
        while batch := dict(islice(people, BLOCK)):
            index = index._with(dict(self._keyed(batch)), ())
        return index

    def _keyed(self, people: Mapping[str, Searched]) -> Iterator[tuple[str, _Rows]]:
        """All at once, which is much quicker at start-up."""
        signatures, qualities, _ = map(np.concatenate, zip(*people.values(), strict=True))
        keyed, start = self.matcher.keyed(signatures, qualities), 0
        for person_id, views in people.items():
            rows = keyed.rows(slice(start, start := start + len(views.anchors))), views.anchors
            yield person_id, rows if person_id == DISTRACTORS else self.matcher.summarise(*rows)

    def _with(self, fresh: dict[str, _Rows], removed: Collection[str]) -> Index:
        blocks, stale = [], {*fresh, *removed}
        for block in self._blocks:
            if not block.spans.keys().isdisjoint(stale) or (fresh and len(block.spans) + len(fresh) <= BLOCK):
                members = {id_: block.rows(id_) for id_ in block.spans if id_ not in stale}
                members |= {id_: fresh.pop(id_) for id_ in list(islice(fresh, BLOCK - len(members)))}
                blocks += [_Block(self.matcher, members)] if members else []
            else:
                blocks.append(block)
        return Index(self.matcher, [*blocks, _Block(self.matcher, fresh)] if fresh else blocks)

    def rows(self, person_id: str) -> _Rows:
        """What is searched of a person, with a mask of the anchors."""
        return next(block for block in self._blocks if person_id in block.spans).rows(person_id)

    def search(self, probe: Probe) -> list[Match]:
        """The best few people, best first."""
        (key,), (traits,) = probe.keyed(self.matcher)
        if not self._blocks or not self.matcher.readable(traits):
            return []
        found = [(block, *block.best(key, SHORTLIST)) for block in self._blocks]
        columns = ((scores, block.keyed.traits[rows], block.owners[rows]) for block, rows, scores in found)
        scores, stored, owners = map(np.concatenate, zip(*columns, strict=True))
        kept = highest(scores, SHORTLIST)
        surprises = np.nan_to_num(self.matcher.surprise(scores[kept], traits, stored[kept]), posinf=0)
        best: dict[str, float] = {}
        for i in np.lexsort((-scores[kept], -surprises)).tolist():
            best.setdefault(owners[kept[i]], float(surprises[i]))
            if len(best) == CANDIDATES:
                break
        return sorted((self._match(probe, *each) for each in best.items()), key=lambda match: -match.surprise)

    def _match(self, probe: Probe, person_id: str, surprise: float) -> Match:
        """Nobody matches through learned views while contradicting their anchors."""
        keyed, anchors = self.rows(person_id)
        pairs = probe.against(self.matcher, keyed.rows(anchors))
        anchored = float(np.nan_to_num(self.matcher.surprise(*pairs), posinf=0).max())
        surprise = anchored if self.matcher.contradicts(*pairs) else max(surprise, anchored)
        evidence = (surprise, anchored) - self.matcher.handicap(
            self._count or 1, np.array([len(anchors), anchors.sum()])
        )
        return Match(person_id, surprise, *evidence.tolist())

    def neighbours(self, person_id: str, count: int) -> list[str]:
        """The other people who look most like this one, by a search that is far cheaper than one of all views."""
        key, found = self.anchors(person_id).keys[-1], []
        for people, best in (block.typical for block in self._blocks):
            rows, scores = best(key, count + 2)
            found += [(score, people[row]) for row, score in zip(rows.tolist(), scores.tolist(), strict=True)]
        return [id_ for _, id_ in sorted(found, reverse=True) if id_ not in (person_id, DISTRACTORS)][:count]

    def anchors(self, person_id: str) -> Keyed:
        keyed, anchors = self.rows(person_id)
        return keyed.rows(anchors)

    def contradicts(self, probe: Probe, person_id: str) -> bool:
        """Whether the face is too unlike this person's anchors to be theirs."""
        return self.matcher.contradicts(*probe.against(self.matcher, self.anchors(person_id)))
