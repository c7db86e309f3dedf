"""How rare a cosine is between two different people, given the two faces and the memory."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from face_memory.vision.face import Array

# The columns of a face's traits. Those from STATES on say how far it lies along each of the basis's states.
FAINTNESS, TURN, COMMONNESS, OBSCURITY, UNREADABLE, IS_MEAN, STATES = range(7)

LEAST_SPREAD = 128**-0.5  # that of random directions
LARGE_MEMORY, RELATIVES = 100, 1.5  # people, and the power of their count past that by which relatives add chances

_Z = np.linspace(-3, 12, 301)
_SURPRISE = np.array([-math.log10(math.erfc(z / math.sqrt(2)) / 2) for z in _Z])


class Cohort(NamedTuple):
    """The cosines among different enrolled people. Those who share a camera or a walk of life score higher."""

    others: Any = 0  # how many people each can be compared with
    mean: Any = 0.0
    spread: Any = LEAST_SPREAD


class Calibration(NamedTuple):
    """The cosine of two different people is close to normal, far into the tail; this gives its mean and spread.

    Both start from a prior, and follow the cohort as the memory grows. `python -m tools.calibration` fits these.
    Every method broadcasts.
    """

    prior_mean: float = 0.125
    obscured: float = 0.224  # added to it when SFace sees little of both faces
    same_state: float = 1.656  # and for each unit of a state that both are in, such as sunglasses
    mean_people: float = 6.173  # the prior mean weighs as much as this many others in the cohort
    lasting: float = 0.126  # the share of those two additions that stays, since few of a cohort are in the state
    prior_spread: float = 0.095
    spread_people: float = 18.584  # as `mean_people`
    tail: float = 1.076  # look-alikes make the tail wider than the cohort's spread says
    unsure: float = 2.137  # widens the spread by the error of a mean that is measured on a few people
    turned: float = 0.071  # narrows it for a profile against a frontal view, in which look-alikes are less alike
    mean_view: float = 0.6  # added to the surprise at a person's mean view, which so gets most of their chances

    def surprise(self, scores: Array, probe: Array, stored: Array, cohort: Cohort) -> Array:
        obscured = self.obscured * probe[..., OBSCURITY] * stored[..., OBSCURITY]
        in_state = self.same_state * (probe[..., STATES:] * stored[..., STATES:]).max(axis=-1)
        shared = np.hypot(obscured, in_state)  # less than their sum, since most states also obscure
        prior = self.prior_mean + shared
        measured = probe[..., COMMONNESS] + stored[..., COMMONNESS] - cohort.mean + self.lasting * shared
        trust, spread_trust = (cohort.others / (cohort.others + n) for n in (self.mean_people, self.spread_people))
        mean = prior + trust * (measured - prior)
        spread = self.prior_spread + spread_trust * (self.tail * cohort.spread - self.prior_spread)
        spread = spread * (1 + self.unsure * trust / (cohort.others + self.mean_people)) ** 0.5
        spread = spread * (1 - self.turned * np.maximum(probe[..., TURN] - stored[..., TURN], 0))
        surprise = np.interp((scores - mean) / spread, _Z, _SURPRISE)
        return surprise + self.mean_view * stored[..., IS_MEAN] * np.minimum(surprise / 2, 1)

    def handicap(self, people: Any, views: Array) -> Array:
        # Relatives are rare, but far likelier than the normal tail says. They matter once a memory is large.
        return np.log10(people * views * np.maximum(people / LARGE_MEMORY, 1) ** RELATIVES)
