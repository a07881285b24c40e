"""What orderings imply: the tightest limit on the difference of any two cells."""

from __future__ import annotations

import numpy as np

from seasoned.acquisition.language.frame import Frame


class Gaps:
    """`most[i, j]` is the most by which cell i can exceed cell j."""

    def __init__(self, frame: Frame) -> None:
        low, high = np.transpose([(domain.low, domain.high) for domain in frame.domains])
        self.most = high[:, None] - low
        np.fill_diagonal(self.most, 0)

    def limit(self, first: int, second: int, low: int | None, high: int | None) -> bool:
        """Take in that the first cell minus the second lies from `low` to `high`, and say whether that is news."""
        news = False
        for i, j, most in ((first, second, high), (second, first, None if low is None else -low)):
            if most is not None and most < self.most[i, j]:
                np.minimum(self.most, self.most[:, i, None] + most + self.most[j], out=self.most)
                news = True
        return news
