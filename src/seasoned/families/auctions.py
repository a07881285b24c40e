"""Auctions by the "arbitrary" scheme of Leyton-Brown, Pearson and Shoham 2000, with the values of Gasse et al. 2019."""

from dataclasses import dataclass

import numpy as np

from seasoned.families.builder import Builder
from seasoned.families.family import Family, setting, stream
from seasoned.problem import Floats, Problem

Bundle = tuple[int, ...]

TOP_VALUE = 100
DEVIATION = 0.5  # How far a private value strays from the common one, as a share of the top value.
ANOTHER_ITEM = 0.7
ADDITIVITY = 0.2
MOST_SUBSTITUTES = 5
BUDGET = 1.5  # A substitute costs at most this much of the first bundle's price,
RESALE = 0.5  # and has at least this much of its common value.


@dataclass(frozen=True, kw_only=True)
class Auctions(Family):
    """Accept the most valuable bids on bundles, selling each item once."""

    name = "auctions"
    items: int = setting(100, "Items on sale.", least=2)
    bids: int = setting(500, "Bids, each on a bundle of items.")

    def _check(self) -> None:
        self._check_size(self.items**2 + 6 * self.bids)

    def _build(self, index: int, seed: int) -> Problem:
        rng = stream(self.name, seed, index)
        common = rng.uniform(1, TOP_VALUE, self.items)
        affinity = np.triu(rng.random((self.items, self.items)), 1)
        affinity += affinity.T
        affinity /= affinity.sum(axis=1, keepdims=True)
        bids: list[tuple[int, Bundle, float]] = []
        bidder = 0
        while len(bids) < self.bids:
            bids += [(bidder, *bid) for bid in _bids_of_one(rng, common, affinity).items()]
            bidder += 1
        bidders, bundles, prices = zip(*bids[: self.bids], strict=True)

        model = Builder()
        accept = model.columns("accept", [self.bids], np.round(prices, 4))
        model.sums("item", np.concatenate(bundles), np.repeat(accept, list(map(len, bundles))), upper=1)
        # A substitute shares an item with the first bundle, so two bids exclude each other already.
        several = np.bincount(bidders)[list(bidders)] > 2
        model.sums("bidder", np.array(bidders)[several], accept[several], upper=1)
        return model.problem(maximize=True)


def _bids_of_one(rng: np.random.Generator, common: Floats, affinity: Floats) -> dict[Bundle, float]:
    """A bidder's first bundle and its substitutes, with their prices. Empty if the first is worth nothing."""
    interest = rng.random(len(common))
    private = common + TOP_VALUE * DEVIATION * (2 * interest - 1)

    def grown(bundle: list[int], size: int) -> Bundle:
        while len(bundle) < size:
            weights = interest * (affinity[bundle].sum(axis=0) if bundle else 1)
            weights[bundle] = 0
            bundle.append(int(rng.choice(len(common), p=weights / weights.sum())))
        return tuple(sorted(bundle))

    def price(bundle: Bundle) -> float:
        return float(private.take(bundle).sum() + len(bundle) ** (1 + ADDITIVITY))

    first = grown([], min(rng.geometric(1 - ANOTHER_ITEM), len(common)))
    if price(first) <= 0:
        return {}
    substitutes = [
        bundle
        for bundle in sorted({grown([item], len(first)) for item in first} - {first}, key=price, reverse=True)
        if 0 < price(bundle) <= BUDGET * price(first) and common.take(bundle).sum() >= RESALE * common.take(first).sum()
    ]
    return {bundle: price(bundle) for bundle in [first, *substitutes[:MOST_SUBSTITUTES]]}
