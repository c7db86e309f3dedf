"""How low two samples of one person can score within a visit, given how they were seen."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_memory.vision.face import Array

FITTED = Path(__file__).parents[1] / "fitted" / "same_person.json"
QUANTILES = {"least": 0.005, "low": 0.1}
TERMS = ("constant", "faint", "both faint", "turned", "turn", "light", "zoom", "small")  # see `Sample.circumstances`


class SamePerson(NamedTuple):
    """Two quantiles of the score, each linear in the TERMS. `python -m tools.fit_same_person` fits them."""

    least: Array
    low: Array


@cache
def fitted(family: str) -> SamePerson:
    lines = json.loads(FITTED.read_text())[family]
    return SamePerson(*(np.array([lines[each][term] for term in TERMS]) for each in QUANTILES))
