"""One day's schedule and line loadings, and the waits."""

import numpy as np
from matplotlib.figure import Figure
from power_system import EMERGENCY


def draw(path, system, day, output, ours, default) -> None:
    figure = Figure((10, 3.3), layout="constrained")
    schedule, lines, waits = figure.subplots(1, 3, width_ratios=[3, 3, 2])
    shares = output / system.units.maximum[:, None]
    image = schedule.imshow(100 * shares[np.argsort(-shares.sum(axis=1))], cmap="Oranges", aspect="auto")
    schedule.set(title="Output, in % of capacity", xlabel="Hour", ylabel="Units, the busiest first", yticks=[])
    figure.colorbar(image)

    usual, after_outage = 100 * np.array(system.heaviest_flows(output, day.loads)) / system.rating
    order = np.argsort(-after_outage)
    lines.plot(after_outage[order], color="C1", label="After the worst outage")
    lines.plot(usual[order], ".", color="C0", markersize=3, label="All lines in service")
    lines.axhline(100 * EMERGENCY, color="C1", linestyle=":")
    lines.axhline(100, color="C0", linestyle=":")
    lines.set(title="Heaviest flow, in % of rating", xlabel="Lines", ylim=(0, 175))
    lines.legend(loc="upper right", frameon=False, fontsize="small")

    days = np.arange(1, len(ours) + 1)
    waits.bar_label(waits.bar(days - 0.2, default, 0.4, color="0.7", label="Default"), fmt="%.1f", fontsize="small")
    waits.bar_label(waits.bar(days + 0.2, ours, 0.4, color="C1", label="Playbook"), fmt="%.1f", fontsize="small")
    waits.set(title="Seconds to solve", xlabel="Unseen day", xticks=days, ylim=(0, 1.35 * max(*default, *ours)))
    waits.legend(frameon=False, fontsize="small", ncols=2, loc="upper center")
    figure.savefig(path, dpi=90)
