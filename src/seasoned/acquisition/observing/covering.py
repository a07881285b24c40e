"""Rules that are too weak to keep on good examples alone, but that bad examples call for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from seasoned.acquisition.language import Flags, Ints
from seasoned.acquisition.observing.candidates import WALL, Candidate
from seasoned.acquisition.observing.chance import Sample
from seasoned.acquisition.observing.linear import separation

PER_EXAMPLE = 3.0  # What explaining a bad example is worth, in the units of surprise.

Bad = Sequence[tuple[Sample, Ints]]  # Bad examples of each shape, with a sample that has their frame.


def rejects(candidate: Candidate, bad: Bad) -> Flags:
    return np.concatenate([candidate.rejects(sample, x) for sample, x in bad])


def _merit(candidate: Candidate, explained: int) -> float:
    """A limit that was fitted had more freedom than a natural one, and one that is no wall is likely to move."""
    return PER_EXAMPLE * explained + candidate.margin - (candidate.proposal.span is None) - WALL * (not candidate.firm)


def cover(
    spare: Sequence[Candidate], samples: Sequence[Sample], bad: Bad, planes: bool
) -> Iterator[tuple[Candidate, int]]:
    """Separate and conquer: the likeliest rule for what is left, with how many it explains, until none explains any.

    With `planes`, linear inequalities are fitted to the bad examples too. All examples must then have one shape.
    """
    left = np.ones(sum(len(x) for _, x in bad), bool)
    options = [(candidate, rejects(candidate, bad)) for candidate in spare]
    while left.any():
        plane = separation(samples[0], bad[0][1][left]) if planes else None
        fitted = [(candidate, rejects(candidate, bad)) for candidate in plane.candidates(samples)] if plane else []
        if not (options := [(candidate, hits) for candidate, hits in options + fitted if (hits & left).any()]):
            return
        best, hits = max(options, key=lambda option: _merit(option[0], int((option[1] & left).sum())))
        planes = best.proposal is plane  # Once a plainer rule wins, the planes have had their turn.
        yield best, int((hits & left).sum())
        left &= ~hits
