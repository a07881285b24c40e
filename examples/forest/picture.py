"""One year's harvest on the map, and the waits."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from scipy.spatial import KDTree

STANDING, CUT, BORDER = "#2f6b3a", "#e8cf9a", "white"


def draw(path, land, cut, years, ours, default) -> None:
    figure = Figure((9, 4), layout="constrained")
    forest, waits = figure.subplots(1, 2)
    parcel = KDTree(land.centres).query(np.stack(np.mgrid[0:1:320j, 0:1:320j], axis=-1))[1]
    border = (parcel != np.roll(parcel, 1, 0)) | (parcel != np.roll(parcel, 1, 1))
    colours = ListedColormap([STANDING, CUT, BORDER])
    forest.imshow(np.where(border, 2, cut[parcel]), cmap=colours, interpolation="nearest")
    forest.set(title=f"Year {years[-1]}: {cut.sum()} of {len(cut):,} parcels are cut (sand)", xticks=[], yticks=[])

    years = np.array(years)
    waits.bar_label(waits.bar(years - 0.2, default, 0.4, color="0.7", label="Default"), fmt="%.1f", fontsize=8)
    waits.bar_label(waits.bar(years + 0.2, ours, 0.4, color="C1", label="Playbook"), fmt="%.2f", fontsize=8)
    waits.set(title="Seconds to a proved optimum", xlabel="Unseen year", xticks=years)
    waits.set_ylim(0, 1.25 * max(*default, *ours))
    waits.legend(frameon=False, ncols=2, loc="upper center")
    figure.savefig(path, dpi=100)
