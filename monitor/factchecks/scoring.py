"""How shared words and nearness of meaning make a score. benchmarks/matching.py fits it."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from monitor.records import Frozen

Floats = NDArray[np.floating]
CUT = 0.5
SHIPPED = Path(__file__).with_name("scoring.json")
_SPREAD = 4  # without it, all good matches would round to 1
_NEARLY_ALL = 0.9


class Scoring(Frozen):
    """Nothing here depends on the library, so a pair keeps its score whatever else is imported."""

    meaning: float
    words: float
    bias: float  # puts the calibrated cut at CUT
    least_overlap: float
    rarity: dict[str, float]  # of the common stems. Any other has 1

    def enough(self, stems: set[str]) -> float:
        """The overlap that a match needs. A short claim needs nearly all its words instead."""
        own = sum(self.rarity.get(stem, 1) for stem in sorted(stems))
        return min(self.least_overlap, _NEARLY_ALL * own) or self.least_overlap

    def scores(self, cosines: Floats, overlaps: Floats, enough: float) -> Floats:
        """Too few shared words keep a pair under the cut, which spares most claims the encoder."""
        logits = self.meaning * cosines + self.words * np.sqrt(overlaps) + self.bias
        scores = 1 / (1 + np.exp(-logits / _SPREAD))
        held_under = np.minimum(scores, CUT - 0.05 + 0.049 * scores)
        return np.asarray(np.where(overlaps >= enough, scores, held_under).round(4), np.float64)


@cache
def shipped() -> Scoring:
    return Scoring.model_validate_json(SHIPPED.read_bytes())
