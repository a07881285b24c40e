"""Fits each kind of trust region to a table."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.storage import PathLike
from seasoned.surrogates.checks import check_count, check_share, check_size, generator, table_of
from seasoned.surrogates.space import Space
from seasoned.surrogates.trust import Boxes, Ellipsoids, Hulls, TrustRegion, distinct, gaps

KINDS = ("distance", "clusters", "hull", "density", "none")
MOST_ROWS = 3000  # For a hull or a mixture. A sample's hull lies inside the whole table's.
LEAST_RADIUS = 1e-4  # A hull has no width across a relation that all rows share, and solvers need some.
NEIGHBOUR_QUANTILE = 0.5


def trust_region(
    rows: PathLike | pd.DataFrame | Floats,
    kind: str = "distance",
    *,
    radius: float | None = None,
    clusters: int | None = None,
    share: float = 0.9,
    seed: int = 0,
) -> TrustRegion:
    """The region near a model's training inputs, in which it can be believed.

    Args:
        rows: Those inputs.
        kind: "distance", "clusters", "hull", "density" or "none".
        radius: In standard deviations: the distance, or what hulls are grown by.
        clusters: How many hulls, or components of the density.
        share: Of the rows, that the density's region holds.
        seed: For samples and clusters.
    """
    space = Space.of(table := table_of(rows))
    return fitted_region(space, space.points(table), kind, radius=radius, clusters=clusters, share=share, seed=seed)


def fitted_region(
    space: Space,
    points: Floats,
    kind: str,
    *,
    radius: float | None = None,
    clusters: int | None = None,
    share: float = 0.9,
    seed: int = 0,
) -> TrustRegion:
    if kind not in KINDS:
        raise InputError(f"The trust region is {kind!r}. Give one of {', '.join(KINDS)}.")
    check_size(0 if radius is None else radius, "radius")
    check_count(1 if clusters is None else clusters, "clusters")
    check_share(share)
    rows, deviations, rng = distinct(points), points.std(axis=0), generator(seed)
    # A step of a whole number, or to another category, counts as 1 at most.
    scale = np.where(space.box.integer | ~np.ptp(points, axis=0).astype(bool), np.maximum(deviations, 1), deviations)
    region = TrustRegion(space, rows, scale)
    if kind == "none":
        return region
    if kind == "distance":
        if radius is None:
            nearest = gaps(region.scaled(rng.permutation(rows)[:200]), region.scaled(rows), min(len(rows), 2))
            radius = float(np.quantile(nearest[:, -1], NEIGHBOUR_QUANTILE))
        return Boxes(space, rows, scale, max(radius, LEAST_RADIUS))
    if len(rows) > MOST_ROWS:
        region = replace(region, rows=rows[np.sort(rng.choice(len(rows), MOST_ROWS, replace=False))])
    if kind == "density":
        return _density(region, clusters, share, seed)
    from sklearn.cluster import KMeans

    count = 1 if kind == "hull" else clusters or int(np.clip(len(rows) // (8 * len(scale)), 2, 20))
    groups = KMeans(min(count, len(region.rows)), random_state=seed).fit_predict(region.scaled(region.rows))
    return Hulls(space, region.rows, scale, max(radius or 0, LEAST_RADIUS), groups=groups)


def _density(region: TrustRegion, count: int | None, share: float, seed: int) -> Ellipsoids:
    from sklearn.mixture import GaussianMixture

    x = np.resize(region.scaled(region.rows), (max(len(region.rows), 2), len(region.scale)))
    counts = [min(count, len(x))] if count else [k for k in (1, 2, 3, 5, 8) if k == 1 or 3 * k * x.shape[1] <= len(x)]
    mixtures = (GaussianMixture(k, reg_covar=1e-3, tol=1e-2, random_state=seed).fit(x) for k in counts)
    best = min(mixtures, key=lambda mixture: mixture.bic(x))
    whiteners = best.precisions_cholesky_
    peaks = 2 * (np.log(best.weights_) + np.linalg.slogdet(whiteners)[1])
    heights = (peaks[:, None] - (((x - best.means_[:, None]) @ whiteners) ** 2).sum(axis=2)).max(axis=0)
    levels = peaks - np.quantile(heights, 1 - share, method="lower") + 1e-6
    kept = levels > 0
    means, whiteners = region.rows[0] + best.means_[kept] * region.scale, whiteners[kept] / region.scale[:, None]
    return Ellipsoids(region.space, region.rows, region.scale, means=means, whiteners=whiteners, levels=levels[kept])
