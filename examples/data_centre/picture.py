"""One hour's machines, and the waits."""

import numpy as np
from matplotlib.figure import Figure


def draw(path, usage, hours, ours, default) -> None:
    figure = Figure((10, 3.3), layout="constrained")
    machines, waits = figure.subplots(1, 2)
    places = np.arange(1, len(usage) + 1)
    machines.bar(places - 0.2, 100 * usage[:, 0], 0.4, color="C0", label="Memory")
    machines.bar(places + 0.2, 100 * usage[:, 1], 0.4, color="C2", label="Cores")
    title = f"Use at {hours[-1] % 24}:00, in %, with {(~usage.any(axis=1)).sum()} switched off"
    machines.set(title=title, xlabel="Machine", xticks=places, ylim=(0, 118))
    machines.legend(frameon=False, ncols=2, loc="upper center")

    places = np.arange(len(ours))
    waits.bar_label(waits.bar(places - 0.2, default, 0.4, color="0.7", label="Default"), fmt="%.1f", fontsize=8)
    waits.bar_label(waits.bar(places + 0.2, ours, 0.4, color="C1", label="Playbook"), fmt="%.1f", fontsize=8)
    waits.set(title="Seconds to a proved optimum", xlabel="Unseen hour", ylim=(0, 1.3 * max(*default, *ours)))
    waits.set_xticks(places, [f"{hour % 24}:00" for hour in hours])
    waits.legend(frameon=False, ncols=2, loc="upper center")
    figure.savefig(path, dpi=90)
